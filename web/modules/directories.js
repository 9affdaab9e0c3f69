// Lists the files below a directory that the user dropped or chose, in the order of their names.
// web/src/browser/files/listing.rs calls it.

/**
 * @typedef {object} FoundFile
 * @property {string} relativePath The path below the directory.
 * @property {File | undefined} file It is undefined if the browser cannot open the entry.
 */

/**
 * @param {string} left
 * @param {string} right
 * @returns {number} The order of two paths, component by component.
 */
function comparePaths(left, right) {
  return left.replaceAll("/", "\0") < right.replaceAll("/", "\0") ? -1 : 1;
}

/**
 * @param {FoundFile[]} files
 * @returns {FoundFile[]}
 */
function sortByPath(files) {
  return files.sort((left, right) => comparePaths(left.relativePath, right.relativePath));
}

/**
 * @param {FileSystemDirectoryReader} reader
 * @returns {Promise<FileSystemEntry[] | undefined>} Empty at the end, and undefined on an error.
 */
function readBatch(reader) {
  return new Promise((resolve) => reader.readEntries(resolve, () => resolve(undefined)));
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<File | undefined>}
 */
async function openEntry(entry) {
  if (!entry.isFile) {
    return undefined;
  }
  const fileEntry = /** @type {FileSystemFileEntry} */ (entry);
  return new Promise((resolve) => fileEntry.file(resolve, () => resolve(undefined)));
}

/**
 * An unreadable subdirectory is listed as a file that cannot be opened. It rejects if `root` is
 * unreadable, as any directory is for a file:// page in Chromium.
 * @param {FileSystemDirectoryEntry} root
 * @param {(name: string) => boolean} isSkipped
 * @param {number} maxEntryCount
 * @returns {Promise<FoundFile[] | undefined>} It is undefined if there are too many entries.
 */
export async function listDroppedDirectory(root, isSkipped, maxEntryCount) {
  const directories = [root];
  /** @type {FileSystemEntry[]} */
  const leaves = [];
  // The loop also visits the directories that it adds.
  for (const directory of directories) {
    const reader = directory.createReader();
    let batch = await readBatch(reader);
    for (; batch?.length; batch = await readBatch(reader)) {
      for (const entry of batch.filter(({ name }) => !isSkipped(name))) {
        (entry.isDirectory ? directories : leaves).push(entry);
      }
      if (directories.length - 1 + leaves.length > maxEntryCount) {
        return undefined;
      }
    }
    if (batch === undefined && directory === root) {
      throw new Error(`cannot list ${root.name}`);
    }
    if (batch === undefined) {
      leaves.push(directory);
    }
  }
  const files = leaves.map(async (entry) => ({
    relativePath: entry.fullPath.slice(root.fullPath.length + 1),
    file: await openEntry(entry),
  }));
  return sortByPath(await Promise.all(files));
}

/**
 * @param {FileList | File[]} files The files of a directory picker.
 * @param {(name: string) => boolean} isSkipped
 * @param {number} maxEntryCount
 * @returns {Promise<FoundFile[] | undefined>} It is undefined if there are too many files.
 */
export async function listChosenDirectory(files, isSkipped, maxEntryCount) {
  /** @type {FoundFile[]} */
  const foundFiles = [];
  for (const file of files) {
    const names = file.webkitRelativePath.split("/").slice(1);
    if (!names.some((name) => isSkipped(name))) {
      foundFiles.push({ relativePath: names.join("/"), file });
    }
    if (foundFiles.length > maxEntryCount) {
      return undefined;
    }
  }
  return sortByPath(foundFiles);
}
