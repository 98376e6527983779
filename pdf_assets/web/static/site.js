// The pages work without this: it adds the choice of theme, and turning pages by the arrow keys.
const root = document.documentElement;
const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
root.dataset.theme = localStorage.theme || preferred;

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").onclick = () => {
    localStorage.theme = root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  };
  for (const control of document.querySelectorAll(".filters select, .filters [type=checkbox]")) {
    control.onchange = () => control.form.requestSubmit();
  }
});

addEventListener("keydown", (event) => {
  const way = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (way && !event.altKey && !event.metaKey && !event.shiftKey && !event.target.closest("input, select")) {
    document.querySelector(`.turner [rel=${way}]`)?.click();
  }
});
