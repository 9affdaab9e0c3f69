// Regenerates the README's screenshot of the page in its initial state.

import { resolveRepositoryPath, TestSite } from "./harness.js";

await using site = await TestSite.start();
const { page } = await site.openPage();
await page.screenshot({ path: resolveRepositoryPath("docs/screenshot.png") });
