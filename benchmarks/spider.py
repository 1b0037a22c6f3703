"""The stock Scrapy spider to compare with: LinkExtractor finds links and warcio writes."""

import sys
from io import BytesIO
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor
from warcio import StatusAndHeaders, WARCWriter


class Archiver(scrapy.Spider):
    name = "archiver"

    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url)

    def parse(self, response):
        headers = list(response.headers.to_unicode_dict().items())
        head = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
        body = BytesIO(response.body)
        record = self.warc.create_warc_record(response.url, "response", body, http_headers=head)
        self.warc.write_record(record)
        if isinstance(response, HtmlResponse):
            for link in self.links.extract_links(response):
                yield scrapy.Request(link.url)


if __name__ == "__main__":
    seeds = sys.argv[1:]
    settings = {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False}
    process = CrawlerProcess(settings | {"REMOTE_CONTROL_ENABLED": False, "DOWNLOAD_DELAY": 0})
    links = LinkExtractor(allow_domains=[urlsplit(seed).netloc for seed in seeds])
    with open("out.warc.gz", "wb") as file:
        process.crawl(Archiver, start_urls=seeds, links=links, warc=WARCWriter(file))
        process.start()
