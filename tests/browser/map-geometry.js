// Measures the labels of the maps in a page.

const MIN_FONT_SIZE = 11;
/** Browsers round the bounds of text outwards to whole pixels. */
const TOLERANCE = 1.1;

/** Runs in the page. Returns the labels of each map, with the bounds that they must stay within. */
function measureLabels(maps) {
  return maps.map((map) => {
    const matrix = map.getScreenCTM();
    const { width, height } = map.viewBox.baseVal;
    const mapBounds = new DOMRect(matrix.e, matrix.f, width * matrix.a, height * matrix.d);
    const elements = [...map.querySelectorAll("text")].filter((element) => element.textContent);
    return elements.map((element) => {
      const frame = element.closest("g:has(> .frame)")?.querySelector(":scope > .frame");
      return {
        text: element.textContent,
        fontSize: parseFloat(getComputedStyle(element).fontSize) * matrix.a,
        bounds: element.getBoundingClientRect().toJSON(),
        containers: [mapBounds.toJSON(), (frame?.getBoundingClientRect() ?? mapBounds).toJSON()],
      };
    });
  });
}

function isInside(inner, outer) {
  return (
    inner.left >= outer.left - TOLERANCE &&
    inner.right <= outer.right + TOLERANCE &&
    inner.top >= outer.top - TOLERANCE &&
    inner.bottom <= outer.bottom + TOLERANCE
  );
}

function hasOverlap(first, second) {
  return (
    Math.min(first.right, second.right) - Math.max(first.left, second.left) > TOLERANCE &&
    Math.min(first.bottom, second.bottom) - Math.max(first.top, second.top) > TOLERANCE
  );
}

/** Describes each label that is too small, leaves its box or its map, or overlaps another. */
export async function findLabelFaults(page) {
  const faults = [];
  for (const labels of await page.locator("svg.gresmap-map[role]").evaluateAll(measureLabels)) {
    for (const [index, { text, fontSize, bounds, containers }] of labels.entries()) {
      if (fontSize < MIN_FONT_SIZE) {
        faults.push(`too small: ${text}`);
      }
      if (!containers.every((container) => isInside(bounds, container))) {
        faults.push(`overflows: ${text}`);
      }
      for (const other of labels.slice(index + 1)) {
        if (hasOverlap(bounds, other.bounds)) {
          faults.push(`overlaps: ${text} and ${other.text}`);
        }
      }
    }
  }
  return faults;
}
