// The frame: signing in, navigation and the choice of scope.
import { every, get, post } from "./api.js";
import { Engagement } from "./pages/engagement.js";
import { Habits } from "./pages/habits.js";
import { Inbox } from "./pages/inbox.js";
import { Library } from "./pages/library.js";
import { Schedules } from "./pages/schedules.js";
import { Session } from "./pages/session.js";
import { Sessions } from "./pages/sessions.js";
import { Why } from "./pages/why.js";
import { arrive, forget, goToIssuer, isSignedIn, keep } from "./sign-in.js";
import { Action, Alert, Dialog, Empty, Field, Form, Loaded, html, link, useLoad } from "./ui.js";
import { render, useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

const SCOPE = "tenure.scope";
const PAGES = new Map([
  ["inbox", { title: "Inbox", view: Inbox }],
  ["sessions", { title: "Sessions", view: Sessions, scoped: true }],
  ["engagement", { title: "Engagement", view: Engagement, scoped: true }],
  ["library", { title: "Library", view: Library, scoped: true }],
  ["habits", { title: "Habits", view: Habits, scoped: true }],
  ["schedules", { title: "Schedules", view: Schedules, scoped: true }],
  ["session", { title: "Session", view: Session, under: "sessions" }],
  ["why", { title: "Why did it say that?", view: Why, under: "sessions" }],
]);

function useEvent(name, listener) {
  useLayoutEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  }, []);
}

function App({ refusal }) {
  const [, setLook] = useState();
  const again = () => setLook({});
  useEvent("hashchange", () => arrive().then(again));
  useEvent("signedout", again);
  return isSignedIn()
    ? html`<${Frame} onLeave=${again} />`
    : html`<${SignIn} refusal=${refusal} then=${again} />`;
}

function SignIn({ refusal, then }) {
  const how = useLoad(() => get("/sign-in"), []);
  const withToken = ({ token }) => {
    keep({ token: token.trim() });
    return get("/v1/me");
  };
  return html`
    <main class="narrow">
      <h1>Sign in to Tenure</h1>
      <${Alert} error=${refusal} />
      <${Loaded} from=${how}
        >${(found) =>
          found.issuer
            ? html`<${Action} primary does=${() => goToIssuer(found)}>Sign in<//>`
            : html`
                <p>Open the link that <code>tenure serve</code> printed, or paste a token.</p>
                <${Form} class="row" does=${withToken} then=${then}>
                  <${Field} label="Token" name="token" type="password" required /><button
                    class="primary"
                  >
                    Sign in
                  </button>
                <//>
              `}<//
      >
    </main>
  `;
}

function Frame({ onLeave }) {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const name = PAGES.has(path) ? path : "inbox";
  const page = PAGES.get(name);
  const query = Object.fromEntries(new URLSearchParams(search));
  const scopes = useLoad(() => every("/v1/scopes"), []);
  const names = scopes.data?.map((each) => each.name) ?? [];
  const scope =
    query.scope ?? names.find((each) => each === localStorage.getItem(SCOPE)) ?? names[0];
  const [notice, setNotice] = useState();
  const [isNaming, setNaming] = useState(false);
  const main = useRef();
  useEvent("notice", (event) => setNotice(event.detail));
  useEffect(() => {
    document.title = `${page.title} · Tenure`;
    if (query.scope) localStorage.setItem(SCOPE, query.scope);
    setNotice();
    scopes.reload();
    if (document.activeElement.closest("nav")) main.current.focus({ preventScroll: true });
  }, [location.hash]);
  const enter = (chosen) =>
    location.assign(link(page.scoped ? name : "sessions", { scope: chosen }));
  const create = html`<button type="button" onClick=${() => setNaming(true)}>New scope</button>`;
  return html`
    <header>
      <strong class="brand">Tenure</strong>
      <nav aria-label="Pages">
        ${[...PAGES].map(
          ([key, each]) =>
            !each.under &&
            html`
              <a
                href=${link(key, each.scoped ? { scope } : {})}
                aria-current=${key === (page.under ?? name) ? "page" : null}
                >${each.title}</a
              >
            `,
        )}
      </nav>
      <div class="row">
        ${
          page.scoped &&
          scope &&
          html`
            <select
              aria-label="Scope"
              value=${scope}
              onChange=${({ target }) => enter(target.value)}
            >
              ${[...new Set([...names, scope])].map((each) => html`<option value=${each}>${each}</option>`)}
            </select>
            ${create}
          `
        }
        <${Action} does=${forget} then=${onLeave}>Sign out<//>
      </div>
    </header>
    <main ref=${main} tabindex="-1">
      ${notice && html`<p class="alert notice" role="alert">${notice}</p>`}
      ${
        scope || page.under
          ? html`<${page.view}
              key=${location.hash + (page.scoped ? scope : "")}
              ...${query}
              scope=${scope}
            />`
          : html`<${Loaded} from=${scopes}
              >${() => html`
                <h1>Welcome to Tenure</h1>
                <${Empty}>
                  <p>A scope is one engagement, with its own documents, decisions and sessions.</p>
                  <p>
                    Make one, add documents in its library, and then ask a question under Sessions.
                  </p>
                  ${create}
                <//>
              `}<//
            >`
      }
      ${
        isNaming &&
        html`
          <${Dialog} title="New scope" onClose=${() => setNaming(false)}>
            <${Form}
              class="row"
              does=${(fields) => post("/v1/scopes", fields)}
              then=${(made) => {
                setNaming(false);
                location.assign(link("library", { scope: made.name }));
              }}
            >
              <${Field} label="Name" name="name" required autofocus /><button class="primary">
                Create
              </button>
            <//>
          <//>
        `
      }
    </main>
  `;
}

/** By the second click of a double one, the next gate's button may be where the first was. */
function dropRepeat(event) {
  if (event.detail > 1 && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", dropRepeat, { capture: true });
const refusal = await arrive().catch((problem) => problem);
render(html`<${App} refusal=${refusal} />`, document.body);
