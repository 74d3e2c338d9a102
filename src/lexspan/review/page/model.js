// All that the page knows, and every way in which that changes. Nothing here touches the document.
//
//   server   the server's last state, whole
//   view     the name of the view on show
//   tasks    for each view that asks something: the `item` on show, the `last` answer given there,
//            the user's unsent `edits` (the latest is in force), and the `selection` of words
//   phase    "ready"; "sending" an answer; or "settling" just after a click's answer, when the pointer is ignored
//   problem  what went wrong, and whether an answer was `lost` by it

export const START = { server: null, view: "review", tasks: {}, phase: "ready", problem: null };
const ASKING = ["review", "precision", "recall"];

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const taskOf = (page) => page.tasks[page.view];

// A view's task as the server has it. Unsent edits stay if the item does.
function follow(task, { item, last }) {
  return task && same(task.item, item) ? { ...task, last } : { item, last, edits: [], selection: null };
}

function withServer(page, server) {
  const tasks = Object.fromEntries(ASKING.map((view) => [view, follow(page.tasks[view], server[view])]));
  return { ...page, server, tasks };
}

const withTask = (page, changes) => ({ ...page, tasks: { ...page.tasks, [page.view]: { ...taskOf(page), ...changes } } });

// News that the user did not ask for never replaces the item on show: their next click is meant for it.
export function refreshed(page, server) {
  const next = { ...withServer(page, server), problem: page.problem?.lost ? page.problem : null };
  return taskOf(page)?.item ? withTask(next, taskOf(page)) : next;
}

export function saved(page, server, { view, byPointer }) {
  const tasks = { ...page.tasks, [view]: undefined };
  return { ...withServer({ ...page, tasks }, server), phase: byPointer ? "settling" : "ready", problem: null };
}

export const visited = (page, view) => (page.server ? withServer({ ...page, view }, page.server) : { ...page, view });
export const sending = (page) => ({ ...page, phase: "sending" });
export const settled = (page) => (page.phase === "settling" ? { ...page, phase: "ready" } : page);
export const unsaved = (page, text) => ({ ...page, phase: "ready", problem: { text: `This was not saved. ${text}`, lost: true } });
export const failed = (page, text) => (page.problem?.lost ? page : { ...page, problem: { text, lost: false } });

export const edited = (page, edit) => withTask(page, { edits: [...taskOf(page).edits, edit] });
export const editUndone = (page) => withTask(page, { edits: taskOf(page).edits.slice(0, -1) });
export const editsCleared = (page) => withTask(page, { edits: [], selection: null });
export const selected = (page, selection) => withTask(page, { selection });
