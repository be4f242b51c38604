// A plan as a graph of its dependencies, and as a form.
import { Badge, Field, Form, html } from "./ui.js";
import { useState } from "./vendor/libraries.js";

const [WIDTH, HEIGHT, GAP_ACROSS, GAP_DOWN] = [154, 46, 10, 26];
const NAME_CHARS = 16;

/** Each step sits one row below the lowest that it depends on. */
function laidOut(steps) {
  const byName = new Map(steps.map((step) => [step.name, step]));
  const depths = new Map();
  function depth(name) {
    if (!depths.has(name)) {
      depths.set(name, 1 + Math.max(-1, ...(byName.get(name)?.depends_on ?? []).map(depth)));
    }
    return depths.get(name);
  }
  const rows = [];
  for (const step of steps) (rows[depth(step.name)] ??= []).push(step);
  const across = (row) => row.length * (WIDTH + GAP_ACROSS) - GAP_ACROSS;
  const width = Math.max(...rows.flatMap(across));
  const place = (row, down) =>
    row.map((step, column) => {
      const x = (width - across(row)) / 2 + column * (WIDTH + GAP_ACROSS);
      return [step.name, { ...step, x, y: down * (HEIGHT + GAP_DOWN) }];
    });
  return {
    nodes: new Map(rows.flatMap(place)),
    width,
    height: rows.length * (HEIGHT + GAP_DOWN) - GAP_DOWN,
  };
}

function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + WIDTH / 2, from.y + HEIGHT, to.x + WIDTH / 2, to.y];
  return html`<path d=${`M${x1} ${y1}C${x1} ${y1 + 16} ${x2} ${y2 - 16} ${x2} ${y2}`} />`;
}

export function PlanGraph({ steps }) {
  const { nodes, width, height } = laidOut(steps);
  const all = [...nodes.values()];
  const short = (name) =>
    name.length > NAME_CHARS
      ? `${name.slice(0, NAME_CHARS / 2)}…${name.slice(1 - NAME_CHARS / 2)}`
      : name;
  return html`
    <div class="scrolls" tabindex="0">
      <svg
        class="graph"
        role="img"
        aria-label="The steps' dependencies, which the list below also gives"
        width=${width + 4}
        height=${height + 4}
        viewBox=${`-2 -2 ${width + 4} ${height + 4}`}
      >
        ${all.map((node) => node.depends_on.map((name) => nodes.has(name) && edge(nodes.get(name), node)))}
        ${all.map(
          (node) => html`
            <g data-is=${node.status} transform=${`translate(${node.x} ${node.y})`}>
              <title>${node.name}</title>
              <rect width=${WIDTH} height=${HEIGHT} rx="8" />
              <text x="10" y="19">${short(node.name)}</text>
              <text x="10" y="36" class="status">${node.status.replace("_", " ")}</text>
            </g>
          `,
        )}
      </svg>
    </div>
  `;
}

export const StepList = ({ steps }) => html`
  <ol class="steps">
    ${steps.map(
      (step) => html`
        <li>
          <strong>${step.name}</strong>
          ${step.status !== "pending" && html`<${Badge} is=${step.status} />`}
          <div>${step.description}</div>
          ${step.depends_on.length > 0 && html`<div class="quiet">after ${step.depends_on.join(", ")}</div>`}
        </li>
      `,
    )}
  </ol>
`;

export function PlanEditor({ steps, save, then, onCancel }) {
  // Dependencies go by key, so that they follow a step through a change of its name.
  const [drafts, setDrafts] = useState(steps.map((step) => ({ ...step, key: step.name })));
  const change = (key, fields) =>
    setDrafts((all) => all.map((each) => (each.key === key ? { ...each, ...fields } : each)));
  const blank = () => ({ key: Math.random(), name: "", description: "", depends_on: [] });
  const finished = () =>
    drafts.map(({ name, description, depends_on, checkpoint }) => ({
      name,
      description,
      checkpoint,
      depends_on: drafts.filter((each) => depends_on.includes(each.key)).map((each) => each.name),
    }));
  const dependency = (step, other) => {
    const without = step.depends_on.filter((key) => key !== other.key);
    const toggle = ({ target }) =>
      change(step.key, { depends_on: target.checked ? [...without, other.key] : without });
    return html`<label
      ><input type="checkbox" checked=${step.depends_on.includes(other.key)} onChange=${toggle} />
      after ${other.name || "the new step"}</label
    >`;
  };
  return html`
    <${Form} does=${() => save(finished())} then=${then} keeps>
      ${drafts.map(
        (step, index) => html`
          <fieldset key=${step.key} disabled=${step.status === "completed"}>
            <legend>Step ${index + 1}</legend>
            <${Field}
              label="Name"
              required
              value=${step.name}
              onInput=${({ target }) => change(step.key, { name: target.value })}
            />
            <${Field}
              label="What to do"
              as="textarea"
              value=${step.description}
              onInput=${({ target }) => change(step.key, { description: target.value })}
            />
            <div class="row">
              ${drafts.filter((other) => other !== step).map((other) => dependency(step, other))}
              <button
                type="button"
                onClick=${() => setDrafts(drafts.filter((each) => each !== step))}
              >
                Remove
              </button>
            </div>
          </fieldset>
        `,
      )}
      <div class="row">
        <button class="primary">Approve this plan</button>
        <button type="button" onClick=${() => setDrafts([...drafts, blank()])}>Add a step</button>
        <button type="button" onClick=${onCancel}>Discard changes</button>
      </div>
    <//>
  `;
}
