import {api, follow, path} from './api.js';
import {facts, lamp, trend} from './board.js';
import {ask, badge, h, heading, localTime, show, table, toast} from './dom.js';
import {askToRetrain, eventCard, noteField, rangeFields, retrains, teach} from './events.js';

function askForDowntime(name) {
  return ask({
    title: 'Mark downtime',
    text: 'Alarms in this range are no faults, and stops like it will stay quiet. Without a time column, give row numbers.',
    fields: [rangeFields(true), noteField()],
    action: 'Mark',
    submit: (values) => teach(path`/api/models/${name}/downtime`, values),
  });
}

function versionRow(model, {version, created, origin, reason, promoted}) {
  const url = path`/api/models/${model.name}/versions/${version}`;
  const restore = () => ask({
    title: `Restore version ${version}`,
    text: 'It will be used at once, untested. Later versions are kept.',
    action: 'Restore',
    submit: () => api(`${url}/restore`, {}).then(() => toast(`Version ${version} is now in use.`)),
  });
  return [
    h('a', {href: `${url}/file`, title: 'Download'}, `v${version}`),
    [h('b', {}, origin), ' ', !promoted && badge('amber', 'Not promoted'), h('small', {}, reason)],
    localTime(created),
    version === model.version ? badge('green', 'In use') : h('button', {onclick: restore}, 'Restore'),
  ];
}

export function assetPage(page, name) {
  const load = async () => {
    const model = await api(path`/api/models/${name}`);
    const {events} = await api(path`/api/events?asset=${name}&limit=50`);
    return {model, events, asset: (await api('/api/board')).assets.find((asset) => asset.name === name)};
  };
  follow(page, load, ({model, events, asset}) => show(page,
      heading(name, asset.rows > 0 && retrains(asset) && [
        h('button', {onclick: () => askForDowntime(name)}, 'Mark downtime'),
        h('button', {onclick: () => askToRetrain(name)}, 'Retrain'),
      ]),
      h('section', {class: `asset ${asset.light}`},
          h('div', {class: 'title'}, lamp(asset.light), h('div', {}, h('h2', {}, asset.condition), h('small', {}, asset.source === '-' ? 'Standard input' : asset.source))),
          trend(asset), facts(asset)),
      h('section', {}, h('h2', {}, 'Events'),
          events.length ? events.map((event) => eventCard(event, true)) : h('p', {class: 'soft'}, 'None so far.')),
      h('section', {}, h('h2', {}, 'Versions of the model'),
          table(['', 'Change', 'Made', ''], model.versions.reverse().map((version) => versionRow(model, version))))), 2000);
}
