import {counted, h} from './dom.js';

/** As [file, path], with all that lies in a folder. */
async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath]];
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    files.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return files;
}

async function dropped({items, files}) {
  const entries = [...items].map((item) => item.webkitGetAsEntry());
  return entries.every(Boolean) ? (await Promise.all(entries.map(filesIn))).flat() : [...files].map((file) => [file, file.name]);
}

export function dropZone(name, title, hint, files, take) {
  const onchange = ({target}) => take([...target.files].map((file) => [file, file.name]));
  const zone = h('label', {
    class: `drop ${files.length ? 'filled' : ''}`,
    ondragover: (event) => {
      event.preventDefault();
      zone.classList.add('over');
    },
    ondragleave: () => zone.classList.remove('over'),
    ondrop: async (event) => {
      event.preventDefault();
      take(await dropped(event.dataTransfer));
    },
  }, h('input', {type: 'file', name, multiple: true, onchange}), h('b', {}, title),
  h('small', {}, files.length > 1 ? counted(files.length, 'file') : files[0]?.[0].name ?? hint));
  return zone;
}
