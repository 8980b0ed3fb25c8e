import {api, follow, path} from './api.js';
import {counted, h, heading, show, svg} from './dom.js';
import {eventCard} from './events.js';

const LIGHTS = ['red', 'amber', 'green', 'off'];

export const lamp = (light) => h('span', {class: `lamp ${light}`, role: 'img', 'aria-label': light}, h('i'), h('i'), h('i'));

export function trend({recent_scores: scores = [], threshold}) {
  if (scores.length < 2 || scores.every((score) => score === null)) return null;
  const top = Math.log1p(Math.max(2 * threshold, ...scores));
  const y = (score) => 46 - 44 * Math.log1p(score ?? 0) / top;
  const points = scores.map((score, i) => `${300 * i / (scores.length - 1)},${y(score)}`).join(' ');
  return svg('svg', {class: 'trend', viewBox: '0 0 300 48', preserveAspectRatio: 'none', role: 'img', 'aria-label': 'The latest scores'},
      svg('line', {x2: 300, y1: y(threshold), y2: y(threshold)}), svg('polyline', {points}));
}

export function facts(asset) {
  if (asset.rows === undefined) return h('p', {class: 'soft'}, 'Start it with ', watchCommand(asset.name));
  const skipped = asset.malformed + asset.late;
  return h('p', {class: 'facts'},
      h('span', {}, counted(asset.rows, asset.images ? 'image' : 'row')),
      asset.last_time && h('span', {}, `to ${asset.last_time}`),
      h('span', {}, `model v${asset.version}`),
      skipped > 0 && h('span', {class: 'caution'}, `${skipped} skipped`),
      asset.undelivered > 0 && h('span', {class: 'caution'}, `${asset.undelivered} undelivered`),
      !asset.watched && h('span', {class: 'caution'}, 'not being watched'));
}

export function watchCommand(name) {
  return h('code', {}, `andon watch ${/^\w[\w.-]*$/.test(name) ? name : `'${name.replaceAll('\'', '\'\\\'\'')}'`} SOURCE`);
}

function assetCard(asset) {
  const link = path`#/assets/${asset.name}`;
  const more = asset.awaiting_answer - asset.events.filter((event) => event.state === 'closed').length;
  return h('section', {class: `asset ${asset.light}`},
      h('a', {class: 'title', href: link}, lamp(asset.light), h('div', {}, h('h2', {}, asset.name), h('b', {}, asset.condition))),
      trend(asset), facts(asset), asset.events.map((event) => eventCard(event)),
      more > 0 && h('a', {href: link}, `${more} more to answer`));
}

export function boardPage(page) {
  follow(page, () => api('/api/board'), ({assets}) => {
    assets.sort((a, b) => LIGHTS.indexOf(a.light) - LIGHTS.indexOf(b.light));
    const count = (light) => assets.filter((asset) => asset.light === light).length;
    document.title = count('red') ? `(${count('red')}) Andon` : 'Andon';
    const tally = [['red', 'at fault'], ['amber', 'to check'], ['green', 'healthy']]
        .map(([light, words]) => h('span', {class: `badge large ${count(light) ? light : 'off'}`}, `${count(light)} ${words}`));
    if (assets.length) return show(page, heading('The line', tally), h('div', {class: 'board'}, assets.map(assetCard)));
    show(page, h('section', {class: 'empty'}, lamp('off'), h('h1', {}, 'Nothing is watched yet'),
        h('p', {class: 'soft'}, 'Learn what is healthy from an export or from images. Then let the model watch the line.'),
        h('a', {class: 'button primary', href: '#/new'}, 'Start a run')));
  });
}
