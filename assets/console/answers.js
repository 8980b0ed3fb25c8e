// The dialogs in which a person answers. Those that can silence something show that first.
import {api, path, signedInAs} from './api.js';
import {statusText} from './cases.js';
import {ask, counted, field, h, localTime, table, toast} from './dom.js';

export const noteField = () => field('Note', h('textarea', {name: 'note', rows: 2, maxlength: 1000}));
export const nameField = (name) => field('What was found?',
    h('input', {name: 'name', value: name, maxlength: 60, placeholder: 'Blocked strainer'}), 'Later faults like it get this name.');

const personField = () => !signedInAs && field('Your name', h('input', {name: 'by', required: true, maxlength: 40, value: localStorage.person, autocomplete: 'name'}));

const rangeFields = (required, prefix = '') => h('div', {class: 'pair'},
    field(`${prefix}${prefix ? 'f' : 'F'}rom`, h('input', {name: 'from', required, placeholder: '2024-03-13 06:00'})),
    field(`${prefix}${prefix ? 't' : 'T'}o`, h('input', {name: 'to', required, placeholder: '2024-03-13 08:30'})));

function previewOf(result) {
  if (result.refused) throw new Error(result.text);
  const {text, silences, silenced, silenced_count: count} = result;
  return h('div', {class: 'preview', role: 'status'}, h('h3', {}, 'What this will do'), h('p', {}, text),
      silences.length > 0 && h('ul', {}, silences.map((sentence) => h('li', {}, sentence))),
      count > 0 && [h('p', {}, h('b', {}, `It would have kept ${counted(count, `other ${silenced[0].type}`)} quiet:`)),
        h('ul', {}, silenced.map((own) => h('li', {}, `${own.start} (${statusText(own).toLowerCase()}): ${own.text}`)))]);
}

/** Sends an answer, and tells what came of it. */
export async function send(url, body) {
  if (body.by) localStorage.person = body.by;
  const result = await api(url, body);
  if (result.refused) throw new Error(result.text);
  toast([result.text, ...result.warnings].filter(Boolean).join(' '));
  dispatchEvent(new Event('answered'));
}

/**
 * Asks for an answer, and posts `body(values)` to `url`. A `preview` is 'first' if it needs none of the fields, and
 * 'filled' if it does. `seen` is the case or event as the person saw it, and `latest` gives it as it now is.
 */
export function askAndSend({url, body = (values) => values, seen, latest, preview, fields, ...dialog}) {
  const submit = async (values) => {
    try {
      await send(url, {...body(values), seen: seen?.step, extent: seen?.extent});
    } catch (error) {
      if (error.status !== 409 || !latest) throw error;
      const [before, now] = [seen, await latest()];
      const step = now.steps?.at(-1);
      if (now.step === before.step && now.extent === before.extent) throw error;
      seen = now;
      const news = now.step === before.step ? `It has got worse since you looked: ${now.text}` :
          step ? `${step.by ?? 'Andon'} came first, at ${localTime(step.at)}: ${step.text} ${step.note}` : 'Someone else has answered first.';
      throw Object.assign(new Error(`${news} Your answer is not stored. Press “${dialog.action}” again to give it all the same.`), {outdatesPreview: true});
    }
  };
  // A conflict is left for the answer itself to tell of.
  const tryOut = async (values) => previewOf(await api(url, {...body(values), by: undefined, seen: latest && (await latest()).step, preview: true}));
  return ask({...dialog, fields: [fields, personField()], submit, preview: preview && tryOut, previewsFirst: preview === 'first'});
}

export const askToRetrain = (asset, isOfImages) => askAndSend({
  title: `Retrain ${asset}`,
  text: isOfImages ? 'Andon fits again on parts that passed, and on those that people called good. That can take a few minutes.' :
      'Andon fits again on the kept healthy rows, or on a range that you vouch for. It never learns from a case that is open or unanswered.',
  fields: [!isOfImages && rangeFields(false, 'Healthy '), noteField()],
  action: 'Retrain',
  url: path`/api/models/${asset}/retrain`,
  body: ({from, to, ...values}) => from || to ? {from, to, ...values} : values,
  preview: isOfImages ? 'first' : 'filled',
});

export const askForDowntime = (asset) => askAndSend({
  title: 'Mark downtime',
  text: 'Alarms in this range are no faults, and stops like it will stay quiet. Without a time column, give row numbers.',
  fields: [rangeFields(true), noteField()],
  action: 'Mark',
  url: path`/api/models/${asset}/downtime`,
  preview: 'filled',
});

const askToUndo = ({step, text}) => askAndSend({
  title: `Undo step ${step}`, text, fields: noteField(), action: 'Undo', url: path`/api/steps/${step}/undo`, preview: 'first',
});

export const stepTable = (steps) => table(['When', 'Who', 'What', ''], steps.map((step) => [
  h('span', {class: 'time'}, localTime(step.at)), step.by ?? 'Andon',
  [step.undone_by ? [h('s', {}, step.text), ' Undone.'] : step.text, step.note && h('q', {}, step.note)],
  step.can_be_undone && h('button', {class: 'screen', 'aria-label': `Undo step ${step.step}`, onclick: () => askToUndo(step)}, 'Undo'),
]));
