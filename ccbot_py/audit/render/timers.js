// Tells how many milliseconds remain until the page's next timer, or null if it has set none;
// and the longest delay of any that is still set.
(() => {
  const timers = new Map(); // by ID, each with its start, its delay and whether it repeats
  const wrap = (set, clear, repeats) => {
    const [realSet, realClear] = [window[set], window[clear]];
    window[set] = (callback, delay, ...rest) => {
      const run = (...values) => {
        if (!repeats) timers.delete(id);
        return callback.apply(window, values);
      };
      const id = realSet(typeof callback === "function" ? run : callback, delay, ...rest);
      timers.set(id, [performance.now(), Math.max(+delay || 1, 1), repeats]);
      return id;
    };
    window[clear] = (id) => (timers.delete(id), realClear(id));
  };
  wrap("setTimeout", "clearTimeout", false);
  wrap("setInterval", "clearInterval", true);

  window[Symbol.for("nextTimer")] = () => {
    let next = null;
    for (const [start, delay, repeats] of timers.values()) {
      const passed = performance.now() - start;
      next = Math.min(next ?? Infinity, delay - (repeats ? passed % delay : passed));
    }
    return next;
  };
  window[Symbol.for("longestTimer")] = () =>
    [...timers.values()].reduce((longest, [, delay]) => Math.max(longest, delay), 0);
})();
