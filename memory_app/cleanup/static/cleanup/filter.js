// The filter is a form of its own. What was typed there and not yet applied must still narrow the
// preview, or a cleanup would take in more cards than the page seems to ask for.

const filters = document.querySelector("form.filters");
const form = document.querySelector(".cleanup-form");

filters.addEventListener("input", () => {
  // A field named "action" hides the form's property of that name.
  form.setAttribute("action", `?${new URLSearchParams(new FormData(filters))}`);
  form.querySelector("[data-matching]").hidden = true;
  form.querySelector("[data-filter-changed]").hidden = false;
});
