// A light always has its own shape and its word, so that no one needs to tell colours apart.
import {h, svg} from './dom.js';

export const LIGHTS = {red: 'Fault', amber: 'Check', green: 'Healthy', off: 'Off'};
const COUNTED = {red: 'at fault', amber: 'to check', green: 'healthy', off: 'not watched yet'};
const SHAPES = {
  red: ['M8 1h8l7 7v8l-7 7H8l-7-7V8z', 'M8.5 8.5l7 7m0-7l-7 7'],
  amber: ['M12 1.5L23.5 22H.5z', 'M12 9v6m0 3.3v.2'],
  green: ['M12 1a11 11 0 1 0 .01 0z', 'M7 12.5l3.5 3.5L17 8.5'],
  off: ['M2 2h20v20H2z', 'M7.5 12h9'],
};

export function sign(light) {
  const [outline, mark] = SHAPES[light];
  return svg('svg', {class: `sign ${light}`, viewBox: '0 0 24 24', role: 'img', 'aria-label': LIGHTS[light]},
      svg('path', {class: 'outline', d: outline}), svg('path', {class: 'mark', d: mark}));
}

/** Counts the lights that any asset shows. */
export const tally = (lights) => Object.entries(COUNTED).filter(([light]) => lights[light] > 0).map(([light, words]) =>
  h('span', {class: 'count'}, sign(light), `${lights[light].toLocaleString('en')} ${words}`));
