project = "Seed library"
extensions = ["myst_parser"]
html_baseurl = "https://site.example/"
html_extra_path = ["../public"]
