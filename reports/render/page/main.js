// Replaces the text report with the page.

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (dark) => byId("theme").setAttribute("aria-pressed", document.documentElement.classList.toggle("dark", dark));
  byId("theme").addEventListener("click", () => choose(!document.documentElement.classList.contains("dark")));
  system.addEventListener("change", () => choose(system.matches));
  choose(system.matches);
}

const job = byId("job").textContent.match(/^([^`]*)`(.*)`([^`]*)$/s);
if (job) byId("job").replaceChildren(job[1], element("code", {}, job[2]), job[3]);
setUpTheme();
document.querySelector("main").hidden = false;
showFindings();
showTimelines();
showFlame();
showProcesses();
showEnvironment();
for (const link of document.querySelectorAll("nav a")) link.hidden = byId(link.hash.slice(1)).hidden;
byId("plain").hidden = true;
