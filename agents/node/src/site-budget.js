"use strict";

// Times are in milliseconds.
const SECOND = 1000;
/** A walk that took longer was held up by something else, such as the garbage collector. */
const LONGEST_WALK = 0.3;
const RARE_INTERVAL = SECOND / 10;
const RARE_BURST = 2 * SECOND;

/** A lower rank must stop sooner, and so gets only what the higher ones leave. */
const RANKS = {
  // It pays eight times the price, since such commands are most of what applications send.
  other: { credit: SECOND, price: 8 },
  guardedKey: { credit: 2 * SECOND, price: 1 },
  inTransaction: { credit: 3 * SECOND, price: 1 },
};

/**
 * Holds the stack walks for commands other than WATCH to 2% of a core. A quarter of that is kept
 * for the first few commands a second of each kind, so that no flood starves a rare one. The rest
 * goes by rank.
 * @template T what a walk needs
 */
class SiteBudget {
  #clock;
  #walk;
  // Each holds the time at which what has been spent will have been earned.
  #paidAt = { rare: 0, ranked: 0 };
  #kindPaidAt = new Float64Array(1024);

  /**
   * @param {() => number} clock
   * @param {(argument: T) => string | undefined} walk
   */
  constructor(clock, walk) {
    this.#clock = clock;
    this.#walk = walk;
  }

  /**
   * The current site, if the budget allows.
   * @param {number} kind a hash of a command and its key's shape
   * @param {{ credit: number, price: number }} rank
   * @param {T} argument
   */
  site(kind, rank, argument) {
    const now = this.#clock();
    const slot = Math.imul(kind, 0x9e3779b1) >>> 22;
    const kindPaidAt = this.#kindPaidAt[slot] ?? 0;
    const rare = kindPaidAt - now < RARE_BURST && this.#paidAt.rare - now < 4 * SECOND;
    if (rare) {
      this.#kindPaidAt[slot] = Math.max(kindPaidAt, now) + RARE_INTERVAL;
    } else if (this.#paidAt.ranked - now >= rank.credit) {
      return undefined;
    }
    const site = this.#walk(argument);
    const cost = Math.min(this.#clock() - now, LONGEST_WALK) * (rare ? 200 : 67 * rank.price);
    const account = rare ? "rare" : "ranked";
    this.#paidAt[account] = Math.max(this.#paidAt[account], now) + cost;
    return site;
  }
}

module.exports = { SiteBudget, RANKS };
