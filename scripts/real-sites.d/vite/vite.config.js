const input = ["index.html", "half/index.html", "hidden/index.html", "clock/index.html"];

export default { build: { rollupOptions: { input } } };
