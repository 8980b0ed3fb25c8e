// How a case is named in lists.
import {path} from './api.js';
import {badge, h, localTime, table} from './dom.js';

const STATUSES = {new: 'New', acknowledged: 'Acknowledged', shelved: 'Shelved', fault: 'Confirmed fault', no_fault: 'No fault', silenced: 'Silenced'};
const REPAIRS = {checking: 'Repair being checked', back: 'Repaired'};

export const statusText = (own) => own.status === 'new' && own.reopened ? 'Reopened' : REPAIRS[own.repair] ?? STATUSES[own.status];
export const statusBadge = (own) => badge(own.light === 'green' ? 'off' : own.light ?? 'off', statusText(own));
export const isOngoing = (own) => own.state === 'open' || own.state === 'updated';

/** Gives the case's `onset`, `opened` or `last_seen`. */
export const moment = (own, key) => own.start === null ? `row ${own[`${key}_row`]}` : String(own[key]).replace(/( \d\d:\d\d):00$/, '$1');

/** A name that no one has given this case is that of an earlier fault which looked the same. */
export const caseTitle = (own) => !own.name ? own.text : `${own.status === 'fault' ? '' : 'Like '}${own.name}: ${own.text}`;

export function caseTable(cases, withAsset = false) {
  return table(['Opened', 'Case', 'Status'], cases.map((own) => [
    h('span', {class: 'time'}, moment(own, 'opened'), withAsset && h('small', {}, own.asset)),
    [h('a', {href: path`#/cases/${own.id}`}, caseTitle(own)), own.note && h('q', {}, own.note)],
    [statusBadge(own), h('small', {class: 'time'}, own.shelved_until ? `until ${localTime(own.shelved_until)}` : isOngoing(own) && 'Going on')],
  ]));
}
