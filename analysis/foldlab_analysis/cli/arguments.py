"""The command line's grammar. A study's flags and help come from its parameter class."""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from pydantic import Field

import foldlab
from foldlab.engine.plan import Effort, Options
from foldlab.errors import InputError, flag, unknown
from foldlab.models.registry import MODELS
from foldlab.parameters import Parameters, show
from foldlab.studies import STUDIES
from foldlab.studies.bases.sampling import SamplingStudy
from foldlab.validation.metrics import METRICS

COMMANDS = {
    "list": "show the studies and the question that each answers",
    "replay": "run the random stream of the note's script through foldlab's kernels",
    "audit": "compare flat with nested cross-validation on your own table",
    "export": "make a course kit from a finished run: a page, figures, tables and numbers to cite",
    "serve": "open a live page, on which the answer follows the sliders",
}
AUDIT_READING = {
    "keep": "COLUMNS",
    "categorical": "COLUMNS",
    "missing": "WORDS",
    "decimal": "MARK",
    "positive": "LABEL",
}
SWITCHES = ("--quick", "--help", "--version", "--no-scale", "--no-header")  # the flags that take no value
DESCRIPTION = """\
Without a command: the reference run, which writes every study's numbers, tables and
figures and the claims ledger to results/. Any other run goes to a folder under runs/.

commands:
{commands}

example: foldlab risk-estimates --n 20,40,100 --folds 5,10"""


class Address(Parameters):
    """Where the live page listens."""

    port: int = Field(default=8000, ge=0, le=65535, description="port, or 0 for any free one (default 8000)")
    host: str = Field(
        default="127.0.0.1", min_length=1, description="0.0.0.0 lets other computers in (default 127.0.0.1)"
    )


class Parser(argparse.ArgumentParser):
    """Leaves out what was not given, keeps the order of what was, and raises `InputError`."""

    def __init__(self, command: str, description: str) -> None:
        self.flags: list[str] = []
        super().__init__(
            prog=f"foldlab {command}".strip(),
            usage=f"foldlab {command or '[COMMAND]'} [options]",
            description=description,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def option(self, name: str, text: str, group: Any = None, **settings: Any) -> None:
        self.flags.append(flag(name))
        settings.setdefault("action", Once)
        (group or self).add_argument(flag(name), help=text.replace("%", "%%"), **settings)

    def options_from(self, model: type[Parameters], *names: str) -> None:
        for name in names or model.model_fields:
            self.option(name, model.model_fields[name].description or "", metavar=name[0].upper())

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.")


class Once(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, name: Any = None
    ) -> None:
        if hasattr(given, self.dest):
            parser.error(f"{name} is given twice; give it once, with commas between the values of a list")
        setattr(given, self.dest, value)


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command, which is empty for the reference run, and the options as they were typed."""
    command, rest = _split_command(arguments)
    parser = _parser(command)
    given, extra = parser.parse_known_args(_with_negative_values_attached(rest))
    if extra:
        name = extra[0].partition("=")[0]
        if not name.startswith("-"):
            raise InputError(f"unexpected {name!r}; a list has commas and no spaces, as in --n 20,40.")
        owners = [study for study, cls in STUDIES.items() if name in map(flag, cls.model_fields)]
        if owners and not command:
            raise InputError(f"{name} needs a study before it: {' or '.join(owners)}.")
        if owners:
            raise InputError(f"{command} has no {name}. These studies have: {', '.join(owners)}.")
        raise unknown("flag", name, [*parser.flags, "--help"])
    return command, vars(given)


def parameter_help(study: type[foldlab.Study], name: str) -> tuple[str, str, str]:
    """A parameter's meaning, range and default."""
    field = study.model_fields[name]
    default = ",".join(map(show, study.default_sweep.get(name, [field.default])))
    if field.default is None:
        default = "the model's own" if name == "grid" else "none"
    return field.description or "", study.allowed(name), default


def _with_negative_values_attached(words: list[str]) -> list[str]:
    """argparse would take a list such as -1,1 for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _split_command(arguments: Sequence[str]) -> tuple[str, list[str]]:
    """The command is the first word that is neither a flag nor a flag's value."""
    is_value = False
    for place, word in enumerate(arguments):
        if not word.startswith("-") and not is_value:
            if word not in STUDIES and word not in COMMANDS:
                raise unknown("study or command", word, [*STUDIES, *COMMANDS])
            return word, [*arguments[:place], *arguments[place + 1 :]]
        is_value = word.startswith("--") and "=" not in word and word not in SWITCHES  # of the next word
    return "", list(arguments)


def _parser(command: str) -> Parser:
    if command == "list":
        return Parser(command, COMMANDS[command])
    if command == "serve":
        parser = Parser(command, COMMANDS[command])
        parser.options_from(Address)
        parser.options_from(Options, "jobs")
        return parser
    if command == "replay":
        parser = Parser(command, COMMANDS[command])
        parser.options_from(Options, "seed", "jobs")
    elif command == "export":
        parser = Parser(command, COMMANDS[command])
        parser.usage = "foldlab export RUN [options]"
        parser.add_argument("run", metavar="RUN", help="the run's folder, such as results")
        parser.option("style", "your digits, decimal mark, words and colours: a kit's style.toml", metavar="FILE")
        parser.options_from(Options, "jobs")
    elif command == "audit":
        parser = _audit_parser()
    else:
        parser = _study_parser(STUDIES[command]) if command else _main_parser()
        parser.option("quick", "use a twentieth of the default replicates", action="store_true")
        parser.options_from(Effort)
        parser.options_from(Options)
    if command not in ("replay", "export"):
        parser.option("formats", "figure formats, from svg,pdf,png (default svg)", metavar="LIST")
    parser.option("out", "where everything goes (default: a folder under runs/)", metavar="FOLDER")
    return parser


def _main_parser() -> Parser:
    commands = {"STUDY": "run one study; STUDY --help gives its parameters", **COMMANDS}
    listed = "\n".join(f"  {name:8}{text}" for name, text in commands.items())
    parser = Parser("", DESCRIPTION.format(commands=listed))
    parser.add_argument("--version", action="version", version=f"foldlab {foldlab.__version__}")
    parser.option("config", "run the studies and settings of a TOML file", metavar="FILE")
    return parser


def _study_parser(study: type[foldlab.Study]) -> Parser:
    parser = Parser(study.name, study.question)
    group = parser.add_argument_group("parameters (one value, or a list such as 20,40,100)")
    for name in study.model_fields:
        meaning, allowed, default = parameter_help(study, name)
        if flag(name) in SWITCHES:
            parser.option(name, meaning, group, action="store_true")
            continue
        text = f"{meaning}: {allowed} (default {default})" if allowed else f"{meaning} (default {default})"
        parser.option(name, text, group, metavar="V", action="append" if name == "grid" else Once)
    return parser


def _audit_parser() -> Parser:
    parser = Parser("audit", COMMANDS["audit"])
    parser.usage = "foldlab audit FILE --target COLUMN --model NAME [--grid NAME=VALUES ...] [options]"
    parser.add_argument("file", metavar="FILE", help="a table: .csv, .tsv, .txt, .gz or .xlsx")
    parser.option("target", "the column to predict", metavar="COLUMN", required=True)
    parser.option(
        "model", f"one of {', '.join(MODELS)}; NAME:PARAMETER=VALUE fixes a parameter", metavar="NAME", required=True
    )
    parser.option("grid", "a scikit-learn parameter's values, as in C=1,10; repeat it for more", action="append")
    parser.option("folds", "outer folds, or loo for leave-one-out (default 5)", metavar="K")
    parser.option("inner_folds", "inner folds (default: the other outer folds)", metavar="K")
    parser.option("repeats", "partitions to average over (default 1)", metavar="R")
    parser.option(
        "metric", f"{', '.join(METRICS)}, or a scorer of scikit-learn's (default accuracy or r2)", metavar="NAME"
    )
    parser.option("group", "keep the rows that share this column's value together", metavar="COLUMN")
    parser.option("time", "train only on rows that are earlier in this column", metavar="COLUMN")
    parser.option("gap", "distinct times to skip between training and scoring (default 0)", metavar="N")
    parser.option("drop", "columns to leave out, with commas between", metavar="COLUMNS")
    for name, kind in AUDIT_READING.items():
        parser.option(name, SamplingStudy.model_fields[name].description or "", metavar=kind)
    parser.option("no_header", SamplingStudy.model_fields["no_header"].description or "", action="store_true")
    parser.option("no_scale", "do not standardise the numeric columns", action="store_true")
    parser.options_from(Options)
    return parser
