export default { output: "export", trailingSlash: true, experimental: { cpus: 1 } };
