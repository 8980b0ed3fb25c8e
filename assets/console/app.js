import {useLinkCode} from './api.js';
import {assetPage} from './asset.js';
import {boardPage} from './board.js';
import {h, show} from './dom.js';
import {newRunPage} from './new_run.js';
import {runPage, runsPage} from './runs.js';

async function route() {
  await useLinkCode();
  const [, section = '', name] = location.hash.split('/');
  const page = h('div');
  show(document.querySelector('main'), page);
  for (const link of document.querySelectorAll('nav a')) {
    link.classList.toggle('current', link.hash === `#/${section === 'assets' ? '' : section}`);
  }
  if (section === 'new') newRunPage(page);
  else if (section === 'runs') name ? runPage(page, name) : runsPage(page);
  else if (section === 'assets') assetPage(page, decodeURIComponent(name));
  else boardPage(page);
}

addEventListener('hashchange', route);
route();
