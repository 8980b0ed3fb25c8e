// Lets a person draw the regions to ignore over a good image.
import {field, h, problem, show, svg} from './dom.js';

/** Gives a PNG file that is white in the regions, which are in shares of the image. */
export async function maskFile({size: [width, height], regions}) {
  const canvas = new OffscreenCanvas(width, height);
  const pen = canvas.getContext('2d');
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = '#fff';
  for (const [x, y, across, down] of regions) pen.fillRect(...[x * width, y * height, across * width, down * height].map(Math.round));
  return canvas.convertToBlob();
}

/** `mask` has the `regions`, which this changes, and the `size` of the usual good image. */
export function maskEditor(file, mask) {
  const [canvas, list] = [h('canvas', {role: 'img', 'aria-label': 'A good image'}), h('div')];
  const marks = svg('svg', {class: 'regions', viewBox: '0 0 1 1', preserveAspectRatio: 'none'});
  const paint = () => show(marks, mask.regions.map(([x, y, width, height]) => svg('rect', {x, y, width, height})));
  const draw = () => {
    paint();
    show(list, mask.regions.map((region, r) => h('div', {class: 'region'},
        ['Left', 'Top', 'Width', 'Height'].map((title, i) => field(`${title}, %`, h('input', {
          type: 'number', min: 0, max: 100, step: 0.1, value: Math.round(1000 * region[i]) / 10,
          oninput: ({target}) => paint(region[i] = target.value / 100),
        }))),
        h('button', {type: 'button', 'aria-label': `Remove region ${r + 1}`, onclick: () => draw(mask.regions.splice(r, 1))}, 'Remove'))));
  };
  const pointAt = ({clientX, clientY}) => {
    const {left, top, width, height} = canvas.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.round(1000 * Math.min(Math.max(share, 0), 1)) / 1000);
  };
  let start;
  const finish = () => {
    if (start && Math.min(...mask.regions.at(-1).slice(2)) < 0.005) mask.regions.pop();
    start = null;
    draw();
  };
  const surface = h('div', {
    class: 'part drawn',
    onpointerdown: (event) => {
      surface.setPointerCapture(event.pointerId);
      start = pointAt(event);
      mask.regions.push([...start, 0, 0]);
    },
    onpointermove: (event) => {
      if (!start) return;
      const [x, y] = pointAt(event);
      mask.regions.splice(-1, 1, [Math.min(x, start[0]), Math.min(y, start[1]), Math.abs(x - start[0]), Math.abs(y - start[1])]);
      paint();
    },
    onpointerup: finish,
    onpointercancel: finish,
  }, canvas, marks);
  createImageBitmap(file).then((bitmap) => {
    Object.assign(canvas, {width: bitmap.width, height: bitmap.height});
    canvas.getContext('2d').drawImage(bitmap, 0, 0);
  }, () => surface.replaceWith(problem('This browser cannot show these images. You can still type the regions.')));
  draw();
  return h('div', {class: 'pair top'}, surface, h('div', {},
      h('p', {class: 'soft'}, 'Drag over whatever Andon is not to look at, such as a date code. No defect there will be found.'), list,
      h('button', {type: 'button', onclick: () => draw(mask.regions.push([0.4, 0.4, 0.2, 0.2]))}, 'Add a region')));
}
