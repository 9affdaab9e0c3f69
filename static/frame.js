// Adds one <gres-map> to embed.html. Its attributes come from the URL's query, and its data from
// the `src` attribute or the URL's fragment.

const ATTRIBUTE_NAMES = ["src", "view", "release", "request-a", "request-b", "theme"];

const query = new URLSearchParams(location.search);
const embed = document.createElement("gres-map");
for (const name of ATTRIBUTE_NAMES) {
  const value = query.get(name);
  if (value) {
    embed.setAttribute(name, value);
  }
}
embed.textContent = location.hash.slice(1);

document.documentElement.style.colorScheme = query.get("theme") ?? "";
document.body.style.margin = "0";
document.body.append(embed);
