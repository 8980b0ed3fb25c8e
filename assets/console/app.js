import {addAssetPage} from './add_asset.js';
import {showSession, useLinkCode} from './api.js';
import {assetPage} from './asset.js';
import {boardPage, wallPage} from './board.js';
import {casePage} from './case.js';
import {h, show} from './dom.js';
import {newRunPage, openRun} from './new_run.js';
import {reviewPage} from './review.js';
import {runPage, runsPage} from './runs.js';
import {stationPage} from './station.js';

const PAGES = {
  new: newRunPage,
  add: (page) => addAssetPage(page, openRun),
  runs: (page, id) => id ? runPage(page, id) : runsPage(page),
  review: reviewPage,
  assets: assetPage,
  stations: stationPage,
  cases: casePage,
  wall: wallPage,
};

async function route(event) {
  await useLinkCode();
  if (!event) showSession();
  const [, section = '', name = ''] = location.hash.split('?')[0].split('/');
  const main = document.querySelector('main');
  const page = h('div');
  show(main, page);
  document.body.classList.toggle('wall', section === 'wall');
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.hash === `#/${['new', 'runs', 'review'].includes(section) ? section : ''}` ? 'page' : null;
  }
  if (event) main.focus({preventScroll: true}); // so that Tab goes on in the new page
  document.getElementById('toast').hidden = true;
  scrollTo(0, 0);
  (Object.hasOwn(PAGES, section) ? PAGES[section] : boardPage)(page, decodeURIComponent(name));
}

addEventListener('hashchange', route);
route();
