site_name: Seed library
site_url: https://site.example/
copyright: Run by volunteers. Open on Saturdays from ten until two.
theme: {name: material, font: false, features: [navigation.footer]}
plugins: [search, tags, swagger-ui-tag]
