import {askAndSend, nameField, noteField, send, stepTable} from './answers.js';
import {api, follow, path, signedInAs} from './api.js';
import {caseTable, isOngoing, moment, statusBadge} from './cases.js';
import {evidenceChart, figure} from './chart.js';
import {badge, choices, field, h, heading, localTime, redraw, toast} from './dom.js';
import {sign} from './lights.js';

const KINDS = {sensor: 'Sensor trouble', stop: 'Unusual stop', conditions: 'Unfamiliar conditions'};
const DAY = 86400e3;

function shelving() {
  const day = (ahead) => new Date(Date.now() + ahead * DAY).toLocaleDateString('sv'); // which writes 2024-03-13
  const until = h('input', {name: 'until', type: 'date', required: true, min: day(1), max: day(365), value: day(7)});
  return {
    title: 'Shelve', action: 'Shelve',
    fields: [field('Until', until, 'It reopens on that day, or sooner if it gets worse.'), noteField()],
    body: (values) => ({...values, until: new Date(`${values.until}T00:00`).toISOString()}),
  };
}

function answerButtons(own) {
  const url = path`/api/cases/${own.id}/feedback`;
  const dialog = (answer, {body = (values) => values, ...rest}) => () => askAndSend({
    url, seen: own, latest: () => api(path`/api/cases/${own.id}?charts=false`), text: `${own.asset}: ${own.text}`,
    body: (values) => ({answer, ...body(values)}), ...rest,
  });
  const acknowledge = () => !signedInAs && !localStorage.person ? dialog('acknowledge', {title: 'Acknowledge', action: 'Acknowledge'})() :
      send(url, {answer: 'acknowledge', by: localStorage.person, seen: own.step}).catch((error) => toast(error.message));
  const button = (text, onclick, kind) => h('button', {class: kind, onclick}, text);
  const asking = (answer, title, action, fields, preview) => () => dialog(answer, {title, action, fields: fields(), preview})();
  const found = () => [nameField(own.name), noteField()];
  const isOpen = own.status !== 'fault' && own.status !== 'no_fault';
  const callsOut = own.severity !== 'notice';
  return [
    own.status === 'new' && button('Acknowledge', acknowledge, 'primary'),
    isOpen && own.status !== 'silenced' && button('Shelve', () => dialog('shelve', shelving())()),
    own.status !== 'fault' && callsOut && button('Real fault', asking('fault', 'Close as a fault', 'Confirm', found), 'danger'),
    callsOut && own.status !== 'no_fault' && own.repair !== 'checking' && own.repair !== 'back' &&
        button('Repaired', asking('repaired', 'Close as repaired', 'Confirm', found)),
    own.repair === 'not_back' && button('New offset', asking('new_offset', 'Take a new offset for a replaced part', 'Take the offset', noteField, 'first')),
    isOpen && own.status !== 'silenced' && button('No fault', asking('false_alarm', 'Close as no fault', 'Dismiss', noteField, 'first')),
  ];
}

function figures(own) {
  const gap = own.actual - own.expected;
  const unit = own.unit ?? '';
  const change = (value) => `${value > 0 ? '+' : ''}${figure(value, Math.abs(value) * 3)} ${unit === '°C' ? 'K' : unit}`;
  const reading = (value) => `${figure(value, 3 * Math.abs(gap))} ${unit}`;
  const count = (value) => figure(value, 100 * Math.min(1, value));
  const period = ['day', 'row'].includes(own.time_unit) ? [`a ${own.time_unit}`, `${own.time_unit}s`] : [`per ${own.time_unit}`, `of ${own.time_unit}`];
  const isMeasured = own.kind === 'fault' && own.actual !== null && own.expected !== null;
  const left = own.time_to_limit;
  return h('dl', {class: 'figures'}, [
    isMeasured && ['Actual', reading(own.actual)],
    isMeasured && ['Expected', reading(own.expected), change(gap)],
    isMeasured && isOngoing(own) && ['Trend', own.trend === null ? 'None clear' : `${change(own.trend)} ${period[0]}`],
    left !== null && ['Time to limit', ...own.time_to_limit_high === 0 ? ['Reached'] :
      [`${count(left)} ${period[1]}`, `${count(own.time_to_limit_low)} to ${count(own.time_to_limit_high)}`]],
    ['Onset', moment(own, 'onset'), `opened ${moment(own, 'opened')}`],
    ['Last seen', moment(own, 'last_seen'), isOngoing(own) ? 'It is going on' : own.state === 'closed' ? 'It is over' : 'The watch then lost it'],
  ].filter(Boolean).map(([name, value, remark]) => h('div', {}, h('dt', {}, name), h('dd', {}, value, remark && h('small', {}, remark)))));
}

function remarks(own) {
  return [
    own.reopened && `Reopened. ${own.reopened}`,
    own.shelved_until && `It is shelved until ${localTime(own.shelved_until)}, or until it gets worse.`,
    own.silenced_by && ['No one was called out, since it went no further than ', h('a', {href: path`#/cases/${own.silenced_by}`}, 'a dismissed case'), '.'],
    own.name && own.status !== 'fault' && `It looks like an earlier fault: ${own.name}.`,
    own.name && own.status === 'fault' && `Found: ${own.name}`,
    !own.watched && (isOngoing(own) || own.repair === 'checking') && 'No watch is running, so this is how it stood when the last one stopped.',
  ].filter(Boolean).map((text) => h('p', {class: 'remark'}, text));
}

const workOrder = () => h('section', {class: 'paper'}, h('h2', {}, 'Work order'),
    ['Number', 'Found', 'Done', 'Name and date'].map((name) => h('p', {class: 'blank'}, name)));

export function casePage(page, id) {
  let view; // the chart that the person has chosen
  const draw = (own) => {
    const chosen = own.close_up && (view ?? (own.state === 'closed' || !own.chart ? 'close_up' : 'chart')) === 'close_up' ? 'close_up' : 'chart';
    const choose = (value) => {
      view = value;
      draw(own);
    };
    redraw(page,
        heading([h('a', {href: path`#/assets/${own.asset}`}, own.asset), `: ${own.sensor_1}`],
            h('button', {class: 'screen', onclick: () => print()}, 'Print for a work order')),
        h('section', {class: `lead ${own.light}`},
            h('div', {class: 'title'}, own.light !== 'green' && sign(own.light), h('h2', {}, own.text)),
            h('p', {class: 'buttons'}, statusBadge(own), KINDS[own.kind] && badge('off', KINDS[own.kind]),
                own.severity !== 'notice' && badge('off', `Severity: ${own.severity}`), h('small', {}, `Case ${own.id}`)),
            remarks(own), figures(own), h('div', {class: 'buttons screen'}, answerButtons(own))),
        h('section', {},
            h('div', {class: 'heading'}, h('h2', {}, 'Actual against expected'),
                own.close_up && own.chart && choices({close_up: 'Around the case', chart: 'Until now'}, chosen, choose)),
            own[chosen] ? evidenceChart(own[chosen], true) : h('p', {class: 'soft'}, 'Its readings are no longer kept.')),
        h('section', {}, h('h2', {}, 'Earlier cases like it'), own.like.length ? caseTable(own.like, true) : h('p', {class: 'soft'}, 'None.')),
        h('section', {}, h('h2', {}, 'Steps'), h('p', {class: 'soft'}, `Andon raised it at ${localTime(own.raised)}.`),
            own.steps.length > 0 && stepTable(own.steps)),
        workOrder());
  };
  follow(page, () => api(path`/api/cases/${id}`), draw, 3000);
}
