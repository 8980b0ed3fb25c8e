import {api, follow, path, query} from './api.js';
import {caseTitle, statusBadge} from './cases.js';
import {counted, field, h, heading, redraw, show} from './dom.js';
import {LIGHTS, sign, tally} from './lights.js';

const PAGE = 25;
const WALL_TILES = 120;
const NO_AREA = ' '; // no area's name is a space

const areaName = (name) => name || 'No area';
const assetLink = (asset) => path`#/assets/${asset.name}`;

/** The filters live in the address, so that a wall screen can be given a link. */
function filtersOf(section) {
  const given = Object.fromEntries(new URLSearchParams(location.hash.split('?')[1]));
  const load = (more) => api(`/api/board?${query({search: given.search, light: given.light, brief: true, ...more})}` +
      (given.area ? `&area=${encodeURIComponent(given.area.trim())}` : ''));
  const change = (changes) => {
    Object.assign(given, {page: ''}, changes);
    history.replaceState(null, '', `#/${section}?${query(given)}`);
  };
  return {given, load, change};
}

function assetRow(asset) {
  const [urgent] = asset.cases;
  return h('li', {class: `row ${asset.light}`}, sign(asset.light),
      h('div', {class: 'who'}, h('a', {href: assetLink(asset)}, asset.name), asset.area && h('small', {}, asset.area)),
      h('b', {class: 'condition'}, asset.condition),
      h('div', {class: 'what'}, urgent ? h('a', {href: path`#/cases/${urgent.id}`}, caseTitle(urgent)) : asset.trouble),
      h('div', {}, urgent && statusBadge(urgent)));
}

function groups({assets, areas}, item, list) {
  return [...new Set(assets.map((asset) => asset.area))].map((name) => [
    h('div', {class: 'area'}, h('h2', {}, areaName(name)), tally(areas.find((area) => area.name === name).lights)),
    list(assets.filter((asset) => asset.area === name).map(item)),
  ]);
}

const nothingWatched = () => h('section', {class: 'empty'}, sign('off'), h('h1', {}, 'Nothing is watched yet'),
    h('p', {class: 'soft'}, 'Learn what is healthy from an export or from images. Then let the model watch the line.'),
    h('a', {class: 'button primary', href: '#/new'}, 'Start a run'));

function setTitle({lights}) {
  document.title = lights.red ? `(${lights.red}) Andon` : 'Andon';
}

export function boardPage(page) {
  const {given, load, change} = filtersOf('');
  const [counts, list] = [h('div', {class: 'counts'}), h('div')];
  const wall = h('a', {class: 'button', href: '#/wall'}, 'Wall screen');
  const set = (changes) => {
    change(changes);
    refresh();
  };
  const options = (name, entries) => entries.map(([value, text]) => h('option', {value, selected: value === given[name]}, text));
  const areas = h('select', {onchange: ({target}) => set({area: target.value})});
  const filters = h('form', {class: 'filters', role: 'search', onsubmit: (event) => event.preventDefault()},
      field('Search', h('input', {type: 'search', value: given.search, placeholder: 'Name, area or condition',
        oninput: ({target}) => set({search: target.value})})),
      field('Light', h('select', {onchange: ({target}) => set({light: target.value})},
          options('light', [['', 'All'], ...Object.entries(LIGHTS)]))),
      field('Area', areas),
      h('label', {class: 'tick'}, h('input', {type: 'checkbox', checked: Boolean(given.grouped),
        onchange: ({target}) => set({grouped: target.checked ? 'yes' : ''})}), 'Group by area'));
  const first = () => PAGE * Number(given.page || 0);
  const turn = (pages, text, isPossible) =>
    h('button', {disabled: !isPossible, onclick: () => set({page: String(Number(given.page || 0) + pages)})}, text);

  const refresh = follow(page, () => load({order: given.grouped ? 'area' : 'attention', limit: PAGE, offset: first()}), (board) => {
    setTitle(board);
    if (!board.areas.length) return show(page, nothingWatched());
    if (!filters.isConnected) show(page, heading('The line', counts, wall), filters, list);
    const names = [['', 'All'], ...board.areas.map(({name}) => [name || NO_AREA, areaName(name)])];
    if (areas.textContent !== names.map(([, text]) => text).join('')) show(areas, options('area', names));
    wall.href = `#/wall?${query({search: given.search, light: given.light, area: given.area})}`;
    show(counts, tally(board.lights));
    const rows = (items) => h('ol', {class: 'rows'}, items);
    const last = first() + board.assets.length;
    redraw(list, given.grouped ? groups(board, assetRow, rows) : rows(board.assets.map(assetRow)),
        h('div', {class: 'buttons last'},
            h('span', {class: 'soft', role: 'status'}, !board.matching ? 'No asset matches.' :
                board.matching <= PAGE ? counted(board.matching, 'asset') : `${first() + 1} to ${last} of ${counted(board.matching, 'asset')}`),
            (board.matching > PAGE || first() > 0) && [turn(-1, 'Previous', first() > 0), turn(1, 'Next', last < board.matching)]));
  });
}

/** Shows the assets that need the most attention, and every area's count. */
export function wallPage(page) {
  const {load} = filtersOf('wall');
  const tile = (asset) => h('a', {class: `tile ${asset.light}`, href: assetLink(asset)}, sign(asset.light),
      h('div', {}, h('b', {}, asset.name), h('span', {}, asset.cases[0]?.light === 'red' ? `Fault: ${asset.cases[0].sensor_1}` : asset.condition)));
  follow(page, () => load({order: 'attention', limit: WALL_TILES}), (board) => {
    setTitle(board);
    const more = board.matching - board.assets.length;
    redraw(page, heading('The line', h('div', {class: 'counts large'}, tally(board.lights))),
        board.areas.length > 1 && h('div', {class: 'areas'}, board.areas.map(({name, lights}) => h('div', {}, h('b', {}, areaName(name)), tally(lights)))),
        h('div', {class: 'tiles'}, board.assets.map(tile)),
        more > 0 && h('p', {class: 'soft'}, `${counted(more, 'more asset')}, of which none needs more attention than these.`));
  }, 2000);
}
