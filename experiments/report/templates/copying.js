// A button with [data-copy] copies that text, and says so.

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]:not([data-said])")) return;
  const copying = navigator.clipboard?.writeText(target.dataset.copy) ?? Promise.reject();
  target.dataset.said = await copying.then(
    () => "copied",
    () => "the browser forbids it",
  );
  setTimeout(() => delete target.dataset.said, 2000);
});
