// Notes each shadow root. A closed one is hidden from other scripts, but a visitor sees it.
(() => {
  const shadows = (window[Symbol.for("shadows")] = new WeakMap());
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    shadows.set(this, root);
    return root;
  };
})();
