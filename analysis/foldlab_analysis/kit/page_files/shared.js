const all = (selector, within = document) => [...within.querySelectorAll(selector)];

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {  // a page on plain HTTP has no clipboard
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}

function onClick(actions) {
  addEventListener("click", event => {
    for (const [selector, action] of Object.entries(actions)) {
      const element = event.target.closest(selector);
      if (element) action(element);
    }
  });
}
