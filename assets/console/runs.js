import {startButton} from './add_asset.js';
import {api, follow, path} from './api.js';
import {watchCommand} from './asset.js';
import {badge, h, heading, localTime, problem, redraw, show, table, toast} from './dom.js';
import {replayChart} from './range_chart.js';
import {rolesText} from './roles.js';

// Measure comes first, since the Consultant reads the profile.
const PHASES = [
  ['Measure', 'Reads and grades the data', ['read', 'measure']],
  ['Define', 'Finds what works on such plant', ['define']],
  ['Analyze', 'Drafts ten plans', ['analyze']],
  ['Improve', 'Judges them without running', ['improve']],
  ['Control', 'Fits the best, and scores', ['control', 'score']],
];

const titleOf = (run) => run.request.name ?? run.data;

function statusOf(run) {
  if (run.found) return badge('red', 'Faults found');
  if (run.clear !== undefined) return run.clear ? badge('green', 'Done') : badge('amber', 'Not cleared');
  return badge(run.status === 'failed' ? 'amber' : 'off', run.status[0].toUpperCase() + run.status.slice(1));
}

function phases(run) {
  const current = run.status === 'done' ? PHASES.length : PHASES.findIndex(([, , names]) => names.includes(run.phase));
  return h('ol', {class: 'phases'}, PHASES.map(([name, job], i) =>
    h('li', {class: i < current ? 'passed' : i === current ? 'active' : ''}, h('b', {}, name), h('small', {}, job))));
}

function progress(run) {
  const cancel = () => api(path`/api/runs/${run.id}/cancel`, {}).catch((error) => toast(error.message));
  return h('div', {class: 'progress'},
      h('span', {}, run.status === 'queued' ? 'Waiting for an earlier run' : run.step ?? 'Working'),
      h('progress', {value: run.fraction}), h('button', {onclick: cancel}, 'Cancel'));
}

function nextStep({model, request: {name}}) {
  const asset = h('a', {href: path`#/assets/${name}`}, name);
  return model.promoted ?
      h('p', {}, `This model is version ${model.version} of `, asset, '. To put it on the board: ', startButton(name) ?? watchCommand(name)) :
      h('p', {}, `This model is version ${model.version} of `, asset, `, and was not promoted. ${model.reason}`);
}

const MOST_REPLAYED = 100;

/** Shows the cases that the model would have raised on the whole history, before it goes live. */
function replay(id) {
  const body = h('div', {}, h('progress', {'aria-label': 'Replaying'}));
  api(path`/api/runs/${id}/replay`).then(({text, machine, cases, preview}) => {
    const shown = cases.slice(0, MOST_REPLAYED);
    show(body, h('p', {}, h('b', {}, text)),
        h('p', {class: 'soft'}, rolesText(machine), ' The model has learnt the healthy ranges, so judge it by the rest.'),
        replayChart(preview, shown),
        shown.length > 0 && table(['', 'Opened', 'Kind', 'Case'], shown.map((own, i) =>
          [i + 1, h('span', {class: 'time'}, own.opened), own.severity === 'notice' ? 'notice' : own.kind, own.text])),
        cases.length > shown.length && h('p', {class: 'soft'}, `These are the first ${shown.length}.`),
        h('p', {}, h('a', {class: 'button', href: '#/new'}, 'Change the ranges or the roles')));
  }, (error) => show(body, h('p', {class: 'soft'}, error.message)));
  return h('section', {class: 'replay'}, h('h2', {}, 'Before going live: the history replayed'), body);
}

export function runPage(page, id) {
  follow(page, () => api(path`/api/runs/${id}`), (run) => {
    const file = (name) => path`/api/runs/${id}/files/${name}`;
    const isOver = !['queued', 'running'].includes(run.status);
    redraw(page,
        heading([titleOf(run), ' ', statusOf(run)],
            run.files?.map((name) => h('a', {class: 'button', href: file(name), download: name}, name))),
        h('section', {}, (run.status === 'done' || !isOver) && phases(run), !isOver && progress(run),
            run.error && problem(run.error), run.model && nextStep(run),
            isOver && !run.files && h('a', {class: 'button', href: '#/new'}, 'Change it and run again')),
        run.kind === 'series' && run.files.includes('cases.csv') && replay(id),
        run.files && h('iframe', {src: file('report.html'), title: 'The report'}));
    return isOver;
  }, 300);
}

export function runsPage(page) {
  const row = (run) => [
    h('a', {href: path`#/runs/${run.id}`}, titleOf(run)), statusOf(run), run.summary ?? run.error ?? run.request.task, localTime(run.created),
  ];
  follow(page, () => api('/api/runs'), ({runs}) => redraw(page,
      heading('Runs', h('a', {class: 'button primary', href: '#/new'}, 'New run')),
      h('section', {}, runs.length ? table(['Run', 'Status', 'Outcome', 'Started'], runs.map(row)) : h('p', {class: 'soft'}, 'None so far.'))));
}
