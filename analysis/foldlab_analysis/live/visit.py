"""One browser's conversation: it sends settings, and gets ever sharper answers."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from starlette.websockets import WebSocket, WebSocketDisconnect

from foldlab.arrays import Values
from foldlab.engine.blocks import Block
from foldlab.errors import InputError, Refusal, RunError
from foldlab.studies import find_study
from foldlab_analysis.live import work
from foldlab_analysis.live.controls import check_typed
from foldlab_analysis.live.pool import Pool, Turn, Urgency
from foldlab_analysis.live.work import Answer, Question

MESSAGES_A_SECOND = 20
MOST_SHARPENING = 16  # visitors at once, since each holds its replicates' values
MOST_KEPT = 64  # answers, for a class that opens the same link


class Message(BaseModel):
    """All that a browser can say."""

    model_config = ConfigDict(extra="forbid")

    number: int  # the replies repeat it
    wants: Literal["answer", "dataset", "slide"]
    study: str = ""
    typed: dict[str, str] = {}
    format: Literal["png", "pdf", "svg"] = "png"


class Shared:
    """What all visits have in common."""

    def __init__(self, pool: Pool) -> None:
        self.pool, self.sharpening = pool, asyncio.Semaphore(MOST_SHARPENING)
        self._answers: OrderedDict[str, Answer] = OrderedDict()

    def kept(self, question: Question, count: int) -> Answer | None:
        """One with at least so many replicates."""
        answer = self._answers.get(question.key)
        return answer if answer and answer.finding.replicates >= count else None

    def keep(self, question: Question, answer: Answer) -> None:
        self._answers[question.key] = self.kept(question, answer.finding.replicates) or answer
        self._answers.move_to_end(question.key)
        if len(self._answers) > MOST_KEPT:
            self._answers.popitem(last=False)


class Visit:
    def __init__(self, socket: WebSocket, shared: Shared) -> None:
        self._socket, self._shared = socket, shared
        self._shown: tuple[Question, Answer] | None = None
        self._datasets_drawn = 0

    async def converse(self) -> None:
        """A new wish ends the work on the last one of its kind. Each format of slide is a kind."""
        handlers = {"answer": self._answer, "dataset": self._dataset, "slide": self._slide}
        latest: dict[tuple[str, str], asyncio.Task[None]] = {}
        try:
            async for text in self._socket.iter_text():
                message = Message.model_validate_json(text)
                kind = message.wants, message.format
                if kind in latest:
                    latest[kind].cancel()
                latest[kind] = asyncio.create_task(self._reply(handlers[message.wants], message))
                await asyncio.sleep(1 / MESSAGES_A_SECOND)
        finally:
            for task in latest.values():
                task.cancel()

    async def _reply(self, handler: Callable[[Message], Coroutine[Any, Any, None]], message: Message) -> None:
        with suppress(WebSocketDisconnect):
            try:
                await handler(message)
            except (InputError, RunError) as error:
                parameter = error.parameter if isinstance(error, Refusal) else ""
                await self._send(message, "refusal", text=str(error), parameter=parameter)
            except WebSocketDisconnect:
                raise
            except Exception:
                await self._send(message, "refusal", text="foldlab failed at this setting.", parameter="")
                raise

    async def _answer(self, message: Message) -> None:
        study, turn = find_study(message.study), self._turn()
        check_typed(study, message.typed)
        question = await self._shared.pool.run(turn, work.prepare, study, message.typed)
        if not question.counts:
            await self._send(message, "slow", command=question.command, **_controls(question))
            return
        answer = await self._with_count(question, question.counts[0], {}, turn)
        await self._show(message, question, answer)
        parts: dict[Block, Values] = {}
        async with self._shared.sharpening:
            for stage, count in enumerate(question.counts):
                if count > answer.finding.replicates:
                    answer = await self._with_count(question, count, parts, Turn(Urgency.SHARPENING, stage, id(self)))
                    await self._show(message, question, answer)

    async def _with_count(self, question: Question, count: int, parts: dict[Block, Values], turn: Turn) -> Answer:
        """`parts` keeps the blocks for a larger count. Another visitor may get there first."""
        blocks = question.blocks(count)
        for block in blocks:
            if answer := self._shared.kept(question, count):
                return answer
            if block not in parts:
                parts[block] = await self._shared.pool.run(turn, block.compute)
        if answer := self._shared.kept(question, count):
            return answer
        return await self._shared.pool.run(turn, work.answer, question, [parts[block] for block in blocks])

    async def _show(self, message: Message, question: Question, answer: Answer) -> None:
        self._shared.keep(question, answer)
        self._shown = question, answer
        await self._send(
            message,
            "answer",
            html=answer.html,
            sentence=answer.sentence,
            command=answer.command,
            replicates=answer.finding.replicates,
            is_last=answer.finding.replicates == question.counts[-1],
            has_datasets=bool(answer.quantiles),
            **_controls(question),
        )

    async def _dataset(self, message: Message) -> None:
        if self._shown and self._shown[1].quantiles:
            question, answer = self._shown
            index = self._datasets_drawn % answer.finding.replicates
            html = await self._shared.pool.run(self._turn(), work.dataset, question, answer, index)
            self._datasets_drawn += 1
            await self._send(message, "dataset", html=html)

    async def _slide(self, message: Message) -> None:
        if self._shown:
            name = f"{self._shown[0].file_stem()}.{message.format}"
            content = await self._shared.pool.run(self._turn(), work.slide, *self._shown, message.format)
            await self._send(message, "slide", name=name, content=content)

    def _turn(self) -> Turn:
        return Turn(Urgency.AWAITED, time.monotonic(), id(self))

    async def _send(self, message: Message, kind: str, **content: object) -> None:
        await self._socket.send_json({"number": message.number, "kind": kind, **content})


def _controls(question: Question) -> dict[str, object]:
    return {"values": question.values, "ignored": question.ignored}
