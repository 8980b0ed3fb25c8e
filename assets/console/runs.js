import {api, follow, path} from './api.js';
import {watchCommand} from './board.js';
import {badge, h, heading, localTime, problem, show, table, toast} from './dom.js';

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
      h('p', {}, `This model is version ${model.version} of `, asset, '. To put it on the board: ', watchCommand(name)) :
      h('p', {}, `This model is version ${model.version} of `, asset, `, and was not promoted. ${model.reason}`);
}

export function runPage(page, id) {
  follow(page, () => api(path`/api/runs/${id}`), (run) => {
    const file = (name) => path`/api/runs/${id}/files/${name}`;
    const isOver = !['queued', 'running'].includes(run.status);
    show(page,
        heading([titleOf(run), ' ', statusOf(run)],
            run.files?.map((name) => h('a', {class: 'button', href: file(name), download: name}, name))),
        h('section', {}, (run.status === 'done' || !isOver) && phases(run), !isOver && progress(run),
            run.error && problem(run.error), run.model && nextStep(run),
            isOver && !run.files && h('a', {class: 'button', href: '#/new'}, 'Change it and run again')),
        run.files && h('iframe', {src: file('report.html'), title: 'The report'}));
    return isOver;
  }, 300);
}

export function runsPage(page) {
  const row = (run) => [
    h('a', {href: path`#/runs/${run.id}`}, titleOf(run)), statusOf(run), run.summary ?? run.error ?? run.request.task, localTime(run.created),
  ];
  follow(page, () => api('/api/runs'), ({runs}) => show(page,
      heading('Runs', h('a', {class: 'button primary', href: '#/new'}, 'New run')),
      h('section', {}, runs.length ? table(['Run', 'Status', 'Outcome', 'Started'], runs.map(row)) : h('p', {class: 'soft'}, 'None so far.'))));
}
