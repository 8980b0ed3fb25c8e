import {addAssetLink} from './add_asset.js';
import {api, path, query} from './api.js';
import {badge, counted, field, h, heading, problem, show, table, warnings} from './dom.js';
import {dropZone} from './drop_zone.js';
import {maskEditor, maskFile} from './mask.js';
import {rangeChart} from './range_chart.js';
import {rolesForm} from './roles.js';

const GRADES = {good: 'green', fair: 'amber', poor: 'red'};
const MOST_COLUMNS_SHOWN = 200;

// It outlives the page, so that a run that failed can be changed.
const draft = {files: {data: [], test: []}, dataset: null, read: {}, ignored: new Set(), values: {}, ranges: [], roles: {}, bad: [], mask: {regions: []}};

const step = (number, title, ...content) => h('section', {}, h('h2', {}, h('span', {class: 'number'}, number), title), content);
const given = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value?.length));
const input = (name, attributes) =>
  h('input', {name, value: draft.values[name], oninput: ({target}) => draft.values[name] = target.value, ...attributes});

async function upload(more = {}) {
  const form = new FormData();
  for (const [name, files] of Object.entries({...draft.files, ...more})) {
    for (const [file, where] of files) form.append(name, file, where);
  }
  return api('/api/datasets', form);
}

function inferred(profile, refresh) {
  if (profile.kind === 'image') {
    const others = profile.test_rows ? `, and ${profile.test_rows} to check` : '. Those that stand out will be set aside';
    return h('p', {}, `${counted(profile.rows, 'image')} to learn from${others}.`);
  }
  if (profile.kind === 'waveform') {
    return h('p', {}, `${counted(profile.rows, 'recording')}${profile.test_rows ? ` to learn from, and ${profile.test_rows} to check` : ''}.`);
  }
  const names = [profile.time_column, profile.id_column, draft.read.label, ...[...profile.columns, ...profile.unused_columns].map(({name}) => name)];
  const columns = [['', 'None'], ...[...new Set(names)].filter(Boolean).slice(0, MOST_COLUMNS_SHOWN).map((name) => [name, name])];
  const choice = (name, options, chosen) => h('select', {name, onchange: ({target}) => refresh({[name]: target.value})},
      options.map(([value, text]) => h('option', {value, selected: value === (chosen ?? '')}, text)));
  const columnRow = ({name, unit, type, grade, remarks}) => [
    h('input', {
      type: 'checkbox', checked: !draft.ignored.has(name), 'aria-label': `Use ${name}`,
      onchange: ({target}) => draft.ignored[target.checked ? 'delete' : 'add'](name),
    }),
    name, unit, type, badge(GRADES[grade], grade), h('span', {class: 'remarks'}, remarks.join('; ')),
  ];
  return [
    h('p', {class: 'soft'}, `${profile.format}: ${counted(profile.rows, 'row')} of ${counted(profile.columns.length, 'column')}. ${profile.kind_reason}.`),
    h('div', {class: 'pair'},
        field('The rows are', choice('kind', [['series', 'Readings over time'], ['table', 'Separate parts or items']], profile.kind)),
        field('Time column', choice('time', columns, profile.time_column)),
        field('For machine cycles, the column that names each', choice('cycle', columns, draft.read.cycle)),
        field('Known faults, only to check the result', choice('label', columns, draft.read.label))),
    table(['Use', 'Column', 'Unit', 'Type', 'Quality', ''], profile.columns.slice(0, MOST_COLUMNS_SHOWN).map(columnRow)),
    warnings(profile.unused_columns.map(({name, reason}) => `'${name}' is left out: ${reason}`)),
  ];
}

/** The known bad parts and the mask are chosen after the first upload, and so need another. */
async function datasetToRun() {
  if (!draft.bad.length && !draft.mask.regions.length) return draft.dataset;
  return upload({bad: draft.bad, mask: draft.mask.regions.length ? [[await maskFile(draft.mask), 'mask.png']] : []});
}

function imageSteps(profile) {
  draft.mask.size = profile.image_size;
  const [zone, rate] = [h('div'), field('The share of bad parts that may pass', input('escape_rate', {type: 'number', min: 0.001, max: 0.5, step: 'any', placeholder: 0.05}))];
  const take = (files) => {
    draft.bad = files;
    rate.hidden = !files.length;
    show(zone, dropZone('bad', 'Optional: images of bad parts', 'Without them, no one knows how many bad parts pass', files, take));
  };
  take(draft.bad);
  const [first] = draft.files.data.find(([file]) => file.type.startsWith('image/')) ?? draft.files.data[0];
  return [
    ['Add known bad parts', h('div', {class: 'pair top'}, zone, rate)],
    profile.image_size && ['Mark what to ignore', maskEditor(first, draft.mask),
      h('div', {class: 'pair narrow'}, field('Ignore specks under, in pixels', input('least_defect', {type: 'number', min: 1})))],
  ];
}

const ORDERS = {BPFO: 'Outer race', BPFI: 'Inner race', BSF: 'Ball', FTF: 'Cage'};

const bearingStep = () => ['Describe the bearing, so that a damaged part can be named',
  h('div', {class: 'pair'}, field('Speed of the shaft, in rpm', input('rpm', {type: 'number', min: 6, step: 'any'})),
      !draft.dataset.has_test && field('The first so many are healthy', input('healthy', {type: 'number', min: 1}))),
  h('p', {class: 'soft'}, 'The maker lists these orders as multiples of the speed.'),
  h('div', {class: 'pair'}, Object.entries(ORDERS).map(([name, part]) => field(`${part}, ${name}`, input(name, {type: 'number', min: 0, step: 'any'}))))];

function bearingFields() {
  const orders = Object.keys(ORDERS).filter((name) => draft.values[name]).map((name) => [name, Number(draft.values[name])]);
  return {...orders.length > 0 && {fault_orders: Object.fromEntries(orders)}, ...draft.values.healthy && {healthy: [draft.values.healthy]}};
}

const rangesOf = (kind) => draft.ranges.filter((range) => range.kind === kind && (range.from || range.to)).map(({from, to}) => `${from}..${to}`);
const job = () => ({...draft.read, task: draft.values.task, healthy: rangesOf('healthy'), exclude: rangesOf('exclude')});
const loadProfile = ({cycle, ...fields}) => api(`/api/datasets/${draft.dataset.id}/profile?${query(fields)}`);

function jobForm(profile, refresh) {
  const error = h('div');
  const roles = profile.machine && !draft.read.cycle ? rolesForm(profile.columns, draft.roles) : undefined;
  // The roles are inferred from the healthy rows and the sentence, and so follow them.
  const inferRoles = () => roles && loadProfile(job()).then(({machine}) => {
    show(error);
    roles.show(machine);
  }, (failure) => show(error, problem(failure)));
  roles?.show(profile.machine);
  const onsubmit = async (event) => {
    event.preventDefault();
    const chosen = given({...job(), name: draft.values.name.trim(), ...roles && draft.roles});
    const ignore = [...draft.ignored].filter((column) => profile.columns.some((used) => used.name === column));
    for (const name of ['rpm', 'least_defect', draft.bad.length && 'escape_rate']) {
      if (draft.values[name]) chosen[name] = Number(draft.values[name]);
    }
    try {
      location.hash = path`#/runs/${(await api('/api/runs', {dataset: (await datasetToRun()).id, ignore, ...chosen, ...bearingFields()})).id}`;
    } catch (failure) {
      show(error, problem(failure));
    }
  };
  const steps = [
    ['Describe the job', h('div', {class: 'pair wide'},
        field('The equipment, and what to find', input('task', {placeholder: 'Cooling water pump; find blockages and wear', onchange: inferRoles})),
        field('Its name on the board', input('name', {maxlength: 80})))],
    ['Confirm how Andon read it', inferred(profile, refresh), warnings(profile.warnings)],
    profile.preview && ['Mark the healthy and the excluded ranges',
      h('p', {class: 'soft'}, draft.dataset.has_test ? 'All of this file counts as healthy. Exclude any fault or trial in it.' :
          'Mark the times when all was well, and exclude any fault or trial within them. Without a healthy range, Andon sets aside what stands out.'),
      rangeChart(profile.preview, draft.ranges, draft.dataset.has_test ? ['exclude'] : ['healthy', 'exclude'], inferRoles)],
    roles && ['Confirm the roles', roles],
    ...profile.kind === 'image' ? imageSteps(profile) : [],
    profile.kind === 'waveform' && bearingStep(),
  ];
  return h('form', {onsubmit}, steps.filter(Boolean).map((content, i) => step(i + 2, ...content)),
      error, h('div', {class: 'buttons last'}, h('button', {class: 'primary large'}, 'Run')));
}

/** Opens a new run for an asset of a source. Without a `dataset`, the person brings an export. */
export function openRun(asset, dataset) {
  Object.assign(draft, {files: {data: [], test: []}, dataset, asset, read: {}, ignored: new Set(), values: {name: asset}, ranges: [], roles: {}});
  location.hash = '#/new';
}

export function newRunPage(page) {
  const zones = h('div', {class: 'pair'});
  const rest = h('div');
  let latest = 0;

  async function refresh(changes) {
    const turn = ++latest;
    Object.assign(draft.read, changes);
    if (!draft.files.data.length && !draft.dataset) return;
    if (!changes) show(rest, h('section', {class: 'progress'}, h('span', {}, 'Reading'), h('progress')));
    try {
      const dataset = draft.dataset ?? await upload();
      if (turn !== latest) return;
      draft.dataset = dataset;
      const profile = await loadProfile(draft.read);
      const unnamed = profile.kind === 'image' ? 'camera' : 'machine';
      draft.values.name ??= dataset.data === 'data' ? unnamed : dataset.data.split('/').pop().replace(/\..*/, '').slice(0, 40);
      if (turn === latest) show(rest, jobForm(profile, refresh));
    } catch (error) {
      const encoding = h('input', {placeholder: 'windows-1252', onchange: ({target}) => refresh({encoding: target.value})});
      const choice = (name, options) => h('select', {onchange: ({target}) => refresh({[name]: target.value})},
          Object.entries({'': 'Choose', ...options}).map(([value, text]) => h('option', {value}, text)));
      if (turn !== latest) return;
      show(rest, h('section', {}, problem(error), /encoding/.test(error.message) && field('Encoding', encoding),
          /'date_order'/.test(error.message) && field('Order of dates',
              choice('date_order', {dmy: 'Day, month, year', mdy: 'Month, day, year', ymd: 'Year, month, day'})),
          /'decimal'/.test(error.message) && field('Decimal mark', choice('decimal', {point: 'Point', comma: 'Comma'})),
          changes && h('button', {onclick: () => refresh(draft.read = {})}, 'Undo my changes')));
    }
  }

  function drawZones() {
    const take = (name) => (files) => {
      draft.files[name] = files;
      Object.assign(draft, {dataset: null, read: {}, ignored: new Set(), values: {task: draft.values.task, name: draft.asset}, ranges: [], roles: {}});
      if (name === 'data') Object.assign(draft, {bad: [], mask: {regions: []}});
      drawZones();
      refresh();
    };
    show(zones,
        dropZone('data', 'Drop a file, images or recordings', 'CSV, Excel, JSON Lines, WAV or FLAC, as it was exported', draft.files.data, take('data')),
        dropZone('test', 'Optional: new data to check', 'The first is then taken as healthy throughout', draft.files.test, take('test')));
  }

  const reset = () => {
    Object.assign(draft, {files: {data: [], test: []}, dataset: null, values: {}, asset: undefined});
    newRunPage(page);
  };
  show(page, heading('New run', addAssetLink(), h('button', {onclick: reset}, 'Clear')), step(1, 'Bring the data', zones), rest);
  drawZones();
  refresh();
}
