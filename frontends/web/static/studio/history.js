// Undo and redo over snapshots of the session.

const MAX_SNAPSHOTS = 100;

/** Switching to another open page is no change. */
const toKey = ({ fields, pages, single, baseWrapper }) => JSON.stringify([fields, pages, single, baseWrapper]);

export class History {
  #snapshots = [];
  #index = -1;

  record(snapshot) {
    if (this.#index >= 0 && toKey(snapshot) === toKey(this.#snapshots[this.#index])) return;
    this.#snapshots = [...this.#snapshots.slice(0, this.#index + 1), snapshot].slice(-MAX_SNAPSHOTS);
    this.#index = this.#snapshots.length - 1;
  }

  /** `step` is -1 for undo and 1 for redo. */
  canMove(step) {
    return this.#index + step in this.#snapshots;
  }

  move(step) {
    return this.#snapshots[(this.#index += step)];
  }
}
