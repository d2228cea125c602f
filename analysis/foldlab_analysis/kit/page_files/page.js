const menu = document.getElementById("menu");
const narrow = matchMedia("screen and (max-width: 60rem)");

function filterClaims() {
  const rows = all("#ledger tbody tr"), filters = all(".filters select").filter(select => select.value);
  for (const row of rows) row.hidden = filters.some(select => select.value !== row.dataset[select.id]);
  // This line is printed too, so that a filtered list never passes for the whole.
  const chosen = filters.map(select => `${select.id} is "${select.value}"`).join(" and ");
  const shown = rows.filter(row => !row.hidden).length;
  for (const count of all("#count")) {
    count.textContent = chosen ? `Filtered: ${shown} of ${rows.length} claims, whose ${chosen}.` : `All ${shown} claims.`;
  }
}

function showSetting(explorer) {
  const controls = all("input, select", explorer), stops = all(".stop", explorer);
  for (const slider of all("input", explorer)) {
    const text = JSON.parse(slider.dataset.values)[slider.value];
    slider.parentElement.querySelector(".value").textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }
  const key = controls.map(control => control.value).join(" ");
  for (const stop of stops) stop.hidden = stop.dataset.key !== key;
  explorer.querySelector(".absent").hidden = stops.some(stop => !stop.hidden);
}

function offerName(element) {
  const dialog = document.getElementById("name"), [latex, quarto] = all("code", dialog), name = element.dataset.name;
  latex.textContent = `\\foldlab{${name}}`;
  quarto.textContent = "{" + `{< var ${name}.value >}}`;
  dialog.showModal();
}

function enlarge(button) {
  const dialog = document.getElementById("zoom");
  dialog.querySelector("div").replaceChildren(button.firstElementChild.cloneNode());
  dialog.showModal();
}

function toggleNames(button) {
  button.setAttribute("aria-pressed", button.closest(".table").classList.toggle("named"));
}

function fitMenu() {
  menu.open = !narrow.matches;
}

onClick({
  "[data-name]": element => element.matches("td") && String(getSelection()) || offerName(element),
  ".enlarge": enlarge,
  ".copy": copy,
  ".show-names": toggleNames,
  "nav a": fitMenu,
});
for (const select of all(".filters select")) select.addEventListener("change", filterClaims);
for (const explorer of all(".explorer")) explorer.addEventListener("input", () => showSetting(explorer));
narrow.addEventListener("change", fitMenu);

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("main details:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => { for (const details of openedForPrint) details.open = false; });

// Reading all figures at once would hold the page up for a second, so they follow one by one.
async function loadFigures() {
  for (const image of all("main img")) {
    await new Promise(resolve => setTimeout(resolve, 20));
    image.loading = "eager";
  }
}
addEventListener("load", loadFigures);

function refresh() {
  filterClaims();
  all(".explorer").forEach(showSetting);
}
addEventListener("pageshow", refresh);  // a browser restores the controls after Back
fitMenu();
refresh();
