// Adds an asset to one of the service's sources: its tags, its history for a run, and at last its watch.
import {api, path, query} from './api.js';
import {counted, field, h, heading, problem, show, table, toast} from './dom.js';

const PLACES = {table: ['Table', 'Leave it empty for that of the source'], topic: ['Topic', 'It may hold + and #'], device: ['Device', 'GROUP/NODE/DEVICE']};
const MOST_TAGS_SHOWN = 200;

const pendingKey = (name) => `watch of ${name}`;
const lastLevel = (name) => name.split('/').pop();

async function startWatch(name, settings) {
  await api(path`/api/assets/${name}/watch`, settings);
  sessionStorage.removeItem(pendingKey(name));
  location.hash = path`#/assets/${name}`;
}

/** Gives nothing unless the asset's tags have been chosen in this tab. */
export function startButton(name) {
  const settings = JSON.parse(sessionStorage.getItem(pendingKey(name)));
  return settings && h('button', {class: 'primary', onclick: () => startWatch(name, settings).catch((error) => toast(error.message))}, 'Start watching');
}

/** Gives a link that shows only if the server has sources. */
export function addAssetLink() {
  const link = h('a', {class: 'button', href: '#/add', styles: {display: 'none'}}, 'Add an asset from a source');
  api('/api/sources').then(({sources}) => sources.length && link.style.removeProperty('display'), () => null);
  return link;
}

/** Reads lines such as `Flow = Line2.Pump.Flow`. A line without the sign is its own name. */
const pairsIn = (text = '') => Object.fromEntries(text.split('\n').filter((line) => line.trim()).map((line) => {
  const [name, ...rest] = line.split(' = ');
  return [name.trim(), (rest.join(' = ') || name).trim()];
}));

/** `chosen` maps each chosen tag's address to its column's name. */
function tagChooser(source, place, chosen) {
  const [list, count] = [h('div'), h('p', {class: 'soft', role: 'status'})];
  let found = {tags: []};
  const search = h('input', {type: 'search', oninput: () => draw()});
  const tell = () => show(count, `${counted(chosen.size, 'tag')} chosen.`, found.is_whole === false && ' The source has more tags than are listed.');
  const row = ({name, address}) => {
    const column = h('input', {value: chosen.get(address) ?? (source.type === 'opcua' ? lastLevel(name) : name), 'aria-label': `Name of ${name}`});
    const tick = h('input', {type: 'checkbox', checked: chosen.has(address), 'aria-label': `Use ${name}`});
    tick.onchange = column.oninput = () => {
      tick.checked ? chosen.set(address, column.value.trim()) : chosen.delete(address);
      tell();
    };
    return [tick, name, column];
  };
  function draw() {
    const matching = found.tags.filter(({name}) => name.toLowerCase().includes(search.value.toLowerCase()));
    show(list, table(['Use', 'Tag', 'Its name in Andon'], matching.slice(0, MOST_TAGS_SHOWN).map(row)),
        matching.length > MOST_TAGS_SHOWN && h('p', {class: 'soft'}, `These are the first ${MOST_TAGS_SHOWN}. Search for the others.`));
    tell();
  }
  const load = async () => {
    show(list, h('progress', {'aria-label': 'Listing the tags'}));
    try {
      found = await api(`${path`/api/sources/${source.name}/tags`}?${query({place: place()})}`);
      draw();
    } catch (error) {
      show(list, problem(error));
    }
  };
  return [h('div', {class: 'pair'}, field('Search', search), h('div', {}, h('button', {type: 'button', onclick: load}, 'List the tags'))), list, count];
}

function sourceForm(source, openRun) {
  const takes = (key) => source.asset_keys.includes(key);
  const placeKey = Object.keys(PLACES).find(takes);
  const place = h('input', {name: placeKey ?? 'below', required: !source.has_history});
  const [chosen, error] = [new Map(), h('div')];
  const lines = (label, name, placeholder, hint) => field(label, h('textarea', {name, rows: 3, placeholder}), hint);

  const onsubmit = async (event) => {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    const name = values.name.trim();
    const tags = source.has_history ? Object.fromEntries([...chosen].map(([address, column]) => [column, address])) : pairsIn(values.tags);
    const where = {...values[placeKey] && {[placeKey]: values[placeKey]}, ...takes('tags') && {tags}, ...takes('match') && {match: pairsIn(values.match)}};
    const settings = {source: source.name, area: values.area, ...where};
    show(error, h('progress', {'aria-label': 'Working'}));
    try {
      if (source.has_history && !chosen.size) throw new Error('Choose at least one tag.');
      if (Object.keys(tags).length < chosen.size) throw new Error('Give each tag a name of its own.');
      if (event.submitter.value === 'start') return await startWatch(name, settings);
      const dataset = source.has_history ? await api(path`/api/sources/${source.name}/history`, {...where, from: values.from, to: values.to}) : null;
      sessionStorage.setItem(pendingKey(name), JSON.stringify(settings));
      openRun(name, dataset);
    } catch (failure) {
      show(error, problem(failure));
    }
  };
  const [label, hint] = PLACES[placeKey] ?? ['Look under this node', 'Leave it empty for the whole server'];
  return h('form', {onsubmit},
      h('section', {}, h('h2', {}, 'The asset'), h('div', {class: 'pair top'},
          field('Its name on the board', h('input', {name: 'name', required: true, maxlength: 80})),
          field('Area', h('input', {name: 'area', maxlength: 40})), field(label, place, hint))),
      takes('tags') && h('section', {}, h('h2', {}, 'Its tags'),
          source.has_history ? tagChooser(source, () => place.value, chosen) :
              lines('Tags', 'tags', 'Flow = Line2.Pump.Flow', 'One to a line. Leave it empty to take all under their own names.'),
          takes('match') && lines('Only where', 'match', 'machine = P1', 'Columns or labels with the values of this machine, one to a line.')),
      source.has_history && h('section', {}, h('h2', {}, 'Its history'), h('div', {class: 'pair'},
          field('From', h('input', {name: 'from', placeholder: '2024-01-01'})), field('To', h('input', {name: 'to', placeholder: '2024-04-30'})))),
      error,
      h('div', {class: 'buttons last'},
          h('button', {class: 'primary large'}, source.has_history ? 'Fetch the history' : 'Go on with an export'),
          h('button', {value: 'start'}, 'It has a model: start watching')));
}

function addedAssets(sources, redraw) {
  const stop = (name) => api(path`/api/assets/${name}/watch`, undefined, 'DELETE').then(redraw, (error) => toast(error.message));
  const rows = sources.flatMap((source) => source.added_assets.map((name) => [
    h('a', {href: path`#/assets/${name}`}, name), source.name, h('button', {'aria-label': `Stop watching ${name}`, onclick: () => stop(name)}, 'Stop watching'),
  ]));
  return rows.length > 0 && h('section', {}, h('h2', {}, 'Added here before'), table(['Asset', 'Source', ''], rows));
}

/** `openRun` goes on to a new run of that asset, with its history if the source has one. */
export async function addAssetPage(page, openRun) {
  const {sources} = await api('/api/sources');
  if (!sources.length) return show(page, heading('Add an asset'), h('section', {}, h('p', {class: 'soft'}, 'The server’s configuration names no source.')));
  const form = h('div', {}, sourceForm(sources[0], openRun));
  const choice = h('select', {onchange: ({target}) => show(form, sourceForm(sources[target.value], openRun))},
      sources.map(({name, type}, value) => h('option', {value}, `${name} (${type})`)));
  show(page, heading('Add an asset'), h('section', {}, h('div', {class: 'pair'}, field('Source', choice))), form,
      addedAssets(sources, () => addAssetPage(page, openRun)));
}
