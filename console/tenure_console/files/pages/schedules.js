// A scope's schedules, with their last and next runs.
import { every, post } from "../api.js";
import { Action, Badge, Empty, Loaded, html, link, useLoad, when } from "../ui.js";

export function Schedules({ scope }) {
  const schedules = useLoad(
    () => every("/v1/schedules", { scope }),
    [scope],
    () => 5000,
  );
  const card = ({
    name,
    status,
    cron,
    rate,
    timezone,
    work,
    next_run,
    last_run: last,
    warnings,
  }) => {
    const act = (verb, words) =>
      html`<${Action} does=${() => post(`/v1/schedules/${name}/${verb}`)} then=${schedules.reload}
        >${words}<//
      >`;
    return html`
      <article class="card" key=${name}>
        <h2>${name} <${Badge} is=${status} /></h2>
        <p class="quiet">
          ${work.agent ?? work.workflow} · ${cron ? `${cron} in ${timezone}` : `every ${rate}`}
        </p>
        <p>Next run: ${next_run ? when(next_run) : "none"}</p>
        <p>
          Last run:
          ${last?.session ? html`<a href=${link("session", { id: last.session })}>${when(last.at)}</a>` : last ? when(last.at) : "none"}
          ${" "}${last && html`<${Badge} is=${last.status} /> ${last.reason}`}
        </p>
        ${warnings.map((warning) => html`<p class="alert">${warning}</p>`)}
        <div class="row">
          ${act("runs", "Run now")}${status === "paused" ? act("resume", "Resume") : act("pause", "Pause")}
        </div>
      </article>
    `;
  };
  return html`
    <h1>Schedules</h1>
    <${Loaded} from=${schedules}
      >${(items) =>
        items.length
          ? items.map(card)
          : html`<${Empty}>No schedules. Make one with <code>tenure schedule create</code>.<//>`}<//
    >
  `;
}
