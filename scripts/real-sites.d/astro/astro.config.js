import preact from "@astrojs/preact";
import { passthroughImageService } from "astro/config";

export default { site: "https://site.example", image: { service: passthroughImageService() }, integrations: [preact()] };
