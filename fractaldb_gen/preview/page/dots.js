// A deck.gl layer that draws each point as one vertex. Its own PointCloudLayer draws a triangle for
// each, which takes seconds for a sweep where there is no GPU.

const VERTEX_SHADER = `#version 300 es
in vec3 positions;
in vec4 colours;
in float widths;
out vec3 colour;

void main() {
  gl_Position = project_position_to_clipspace(positions, vec3(0), vec3(0));
  float pixels = widths * project.scale * project.focalDistance / gl_Position.w;
  gl_PointSize = clamp(pixels, 1.6, 4.0) * project.devicePixelRatio;
  if (colours.a == 0.0) gl_Position = vec4(2, 2, 2, 1);  // out of sight
  colour = colours.rgb;
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec3 colour;
out vec4 fragColor;

void main() {
  if (length(gl_PointCoord - 0.5) > 0.56) discard;
  fragColor = vec4(colour, 1);
}`;

/** Its data has `getPosition`, `getColour` with 0 as a hidden point's alpha, and `getWidth` in m. */
export class Dots extends deck.Layer {
  static layerName = "Dots";
  static defaultProps = { getWidth: { type: "accessor", value: 0 } };

  initializeState() {
    const attributes = this.getAttributeManager();
    attributes.remove(["instancePickingColors"]);
    attributes.add({
      positions: { size: 3, accessor: "getPosition" },
      colours: { size: 4, type: "unorm8", accessor: "getColour" },
      widths: { size: 1, accessor: "getWidth" },
    });
    this.state.model = new luma.Model(this.context.device, {
      ...this.getShaders({ vs: VERTEX_SHADER, fs: FRAGMENT_SHADER, modules: [deck.project32] }),
      topology: "point-list",
      bufferLayout: attributes.getBufferLayouts(),
      isInstanced: false,
    });
  }

  draw() {
    this.state.model.setVertexCount(this.props.data.length);
    this.state.model.draw(this.context.renderPass);
  }
}
