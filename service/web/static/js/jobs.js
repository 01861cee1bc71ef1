// Fits and comparisons. They run on the server whatever becomes of the page, so the tab remembers them until they end.

import { activity } from "./activity.js";
import { get, Problem, send, uploadForJson } from "./api.js";
import { remembered } from "./storage.js";

const POLL_MILLISECONDS = 300;
const CANCELLED = 499;

/**
 * An activity for one job at a time, which takes up the one that `slot` held before a reload.
 * `start` takes a note, `about`, with a `label`; `done` gets the result and that note.
 */
export function jobActivity(slot, { done, failed, disable }) {
  const [status, running] = [activity(), remembered(sessionStorage, `job:${slot}`)];

  async function follow({ id, label }, progress) {
    const address = `jobs/${id}`;
    // The next look at the job shows whether this worked.
    const cancel = () => send(address, { method: "DELETE" }).catch(() => {});
    let job = { status: "queued", progress: 0 };
    while (job.status === "queued" || job.status === "running") {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      job = await get(address).catch((problem) => {
        if (problem.mayPass) return { ...job, step: "No answer from the service. Still asking" };
        if (problem.status === 404) running.set(null);
        throw problem;
      });
      progress(job.progress, `${label}. ${job.step}`, cancel);
    }
    running.set(null);
    if (job.status === "done") return job.result;
    throw new Problem(job.error ?? { status: CANCELLED, detail: "Cancelled. Nothing was changed." });
  }

  const run = (label, about, work) =>
    status.run(label, work, { done: (result) => done(result, about), failed, disable });

  function start(path, file, options, about) {
    run("Sending the file", about, async (progress) => {
      const { id } = await uploadForJson(path, file, options, { Prefer: "respond-async" });
      return follow(running.set({ ...about, id }), progress);
    });
  }

  const earlier = running.get();
  if (earlier) run(earlier.label, earlier, (progress) => follow(earlier, progress));
  return Object.assign(status, { start });
}
