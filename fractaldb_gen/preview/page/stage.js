// The view of one scene: what deck.gl draws, and what the pointer does to it.

import { ORBIT, framed, viewportOf, zoomed } from "camera.js";
import { channels } from "colours.js";
import { pointAt } from "data.js";
import { byId } from "dom.js";
import { Dots } from "dots.js";
import { gridOf } from "grid.js";
import { hideHover, showHover } from "hover.js";
import { boxUnder, centreOf, pointUnder } from "picking.js";
import { drawPlates } from "plates.js";

const GRID_COLOUR = [52, 58, 72];
const PIXELS_TO_DOUBLE = 300; // of scrolling
const DOT_WIDTH = 0.8; // of the gap between points

export class Stage {
  element = byId("stage");
  boxes = [];

  constructor() {
    this.deck = new deck.Deck({
      parent: byId("canvas"),
      views: ORBIT,
      controller: { scrollZoom: false, doubleClickZoom: false, keyboard: false },
      deviceProps: {
        waitForPageLoad: false,
        webgl: { preserveDrawingBuffer: true }, // for "Save image as"
      },
      _pickable: false,
      onViewStateChange: ({ viewState }) => this.look(viewState),
      onError: (error) => this.fail(error),
    });
    const pixelOf = (event) => [event.offsetX, event.offsetY];
    this.element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(pixelOf(event), 2 ** (-event.deltaY / PIXELS_TO_DOUBLE));
    });
    this.element.onpointermove = (event) => event.buttons || this.hover(pixelOf(event));
    this.element.onpointerleave = () => {
      hideHover();
      this.embolden(null);
    };
    this.element.oncontextmenu = (event) => event.preventDefault();
    new ResizeObserver(() => this.resize()).observe(this.element);
  }

  get size() {
    return { width: this.element.clientWidth, height: this.element.clientHeight };
  }

  get viewport() {
    return viewportOf(this.view, this.size);
  }

  /** `colourAt` gives a point's channels by its row. Points above `top` are hidden. */
  setPoints(scene, cloud, colourAt, top) {
    Object.assign(this, { scene, cloud, top, grid: gridOf(scene.frame) });
    const colours = new Uint8Array(4 * cloud.count);
    for (let row = 0; row < cloud.count; row++) {
      colours.set(colourAt(row), 4 * row);
      colours[4 * row + 3] = cloud.xyz[3 * row + 2] > top ? 0 : 255;
    }
    const attributes = {
      getPosition: { value: cloud.xyz, size: 3 },
      getColour: { value: colours, size: 4, normalized: true },
    };
    this.points = { length: cloud.count, attributes };
  }

  setBoxes(boxes, named) {
    Object.assign(this, { boxes, named, pointedAt: null });
    this.drawLayers();
  }

  drawLayers() {
    const lines = this.boxes.flatMap((box) => linesOf(box, box === this.pointedAt));
    const grid = this.grid.map(({ ends }) => ({ ends, colour: GRID_COLOUR, width: 1 }));
    const layers = [
      lineLayer("grid", grid, {}),
      new Dots({
        id: "points",
        data: this.points,
        getWidth: dotWidth(this.scene.frame, this.cloud),
      }),
      lineLayer("boxes", lines, { depthCompare: "always" }), // through walls
    ];
    this.deck.setProps({ layers });
  }

  frame(fromAbove = false) {
    this.look(framed(this.scene.frame, this.cloud, this.boxes, this.size, fromAbove));
    this.framing = { fromAbove };
  }

  look(view) {
    Object.assign(this, { view, framing: null });
    this.deck.setProps({ viewState: view });
    this.label();
  }

  label() {
    drawPlates({ named: this.named, sensors: this.scene.sensors, grid: this.grid }, this.viewport);
    hideHover();
  }

  /** A view that the user has not moved stays framed. */
  resize() {
    if (!this.view || !this.size.height) return;
    if (this.framing) this.frame(this.framing.fromAbove);
    else this.label();
  }

  /** Toward the point or the box at a pixel, however far it is. */
  zoom(pixel, factor) {
    const { viewport } = this;
    const row = pointUnder(pixel, this.cloud, this.top, viewport);
    const box = boxUnder(pixel, this.boxes, viewport);
    const thing = row >= 0 ? pointAt(this.cloud, row) : box ? centreOf(box) : this.view.target;
    const [, , depth] = viewport.project(thing);
    this.look(zoomed(this.view, viewport.unproject([...pixel, depth]), factor));
  }

  hover(pixel) {
    const { viewport } = this;
    const row = pointUnder(pixel, this.cloud, this.top, viewport);
    const box = boxUnder(pixel, this.boxes, viewport);
    showHover(pixel, box, this.cloud, row);
    this.embolden(box);
  }

  /** The box that the note is about is drawn bold. */
  embolden(box) {
    if (box === this.pointedAt) return;
    this.pointedAt = box;
    this.drawLayers();
  }

  fail(error) {
    console.error(error);
    byId("failure").hidden = false;
    byId("failure").textContent = `The view needs WebGL 2, and could not be drawn: ${error.message}`;
  }
}

/** In metres, as if the points were spread evenly over a floor and two walls. */
function dotWidth({ low, high }, cloud) {
  const [x, y, z] = low.map((start, axis) => high[axis] - start);
  return DOT_WIDTH * Math.sqrt((x * y + x * z + y * z) / cloud.count);
}

function lineLayer(id, lines, parameters) {
  return new deck.LineLayer({
    id,
    parameters,
    data: lines,
    getSourcePosition: (line) => line.ends[0],
    getTargetPosition: (line) => line.ends[1],
    getColor: (line) => line.colour,
    getWidth: (line) => line.width,
  });
}

function linesOf({ lines, colour, isFaint }, isBold) {
  const [alpha, width] = isBold ? [255, 3.5] : isFaint ? [140, 1] : [255, 1.7];
  return lines.map((ends) => ({ ends, colour: [...channels(colour), alpha], width }));
}
