import {field, h, redraw} from './dom.js';

const MOST_CHOICES = 200;

/**
 * Lets a person confirm or change a series' roles. `chosen` gets only those that she changes, as a run takes them.
 * `node.show(machine)` gives it the roles that Andon infers.
 */
export function rolesForm(columns, chosen) {
  const node = h('div');
  const names = columns.slice(0, MOST_CHOICES).map(({name}) => name);
  node.show = (machine) => {
    const context = chosen.context ?? machine.context;
    const tick = (name) => h('label', {class: 'tick'}, h('input', {type: 'checkbox', value: name, checked: context.includes(name), onchange: () => {
      const ticked = [...node.querySelectorAll(':checked[type=checkbox]')].map(({value}) => value);
      chosen.context = ticked.length ? ticked : ['none'];
    }}), name);
    const mode = chosen.mode ?? machine.mode;
    redraw(node,
        h('fieldset', {}, h('legend', {}, 'Context: what drives the machine, and is no fault itself'), names.map(tick)),
        h('div', {class: 'pair top'},
            field('It runs while', h('input', {value: chosen.running ?? machine.running, placeholder: 'Always',
              oninput: ({target}) => chosen.running = target.value.trim() || 'none'}), 'Such as Speed > 100'),
            field('Product, recipe or state', h('select', {onchange: ({target}) => chosen.mode = target.value},
                h('option', {value: 'none'}, 'None'), names.map((name) => h('option', {value: name, selected: name === mode}, name)))),
            field('Engineering limits', h('input', {value: chosen.limit?.[0],
              oninput: ({target}) => chosen.limit = target.value.trim() ? [target.value] : undefined}), 'Such as Bearing temp > 95 and Flow < 80')));
  };
  return node;
}

export const rolesText = ({context, running, mode}) =>
  `Context: ${context.join(', ') || 'none'}. Running: ${running ?? 'always'}. Mode: ${mode ?? 'none'}.`;
