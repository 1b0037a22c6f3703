// Notes the requests whose answer a page does not wait for or cannot read, as analytics make them.
(() => {
  const beacons = (window[Symbol.for("beacons")] = []);
  const send = window.fetch;
  window.fetch = async (resource, options) => {
    const request = new Request(resource, options);
    const isOpaque = request.mode === "no-cors" && new URL(request.url).origin !== location.origin;
    if (isOpaque || (request.keepalive && request.method !== "GET")) beacons.push(request.url);
    return send(request);
  };
})();
