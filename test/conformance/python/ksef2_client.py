"""Drives the ksef2 client against a simulator, and prints what it saw as JSON.

Standard input gives the simulator's URL, the seller's NIP and the invoices.
"""

import json
import sys
from datetime import UTC, datetime, timedelta

import httpx
from ksef2 import Client, Environment
from ksef2.models import FormSchema, InvoicesFilter

POLLING = {"poll_interval": 0.05}


class SimulatorTransport(httpx.HTTPTransport):
    """ksef2 has no setting for a base URL, so every request is given the simulator's address here."""

    def __init__(self, url):
        super().__init__()
        self.simulator = httpx.URL(url)

    def handle_request(self, request):
        request.url = request.url.copy_with(scheme="http", host=self.simulator.host, port=self.simulator.port)
        request.headers["host"] = self.simulator.netloc.decode()
        return super().handle_request(request)


def main():
    task = json.loads(sys.stdin.buffer.read())
    http_client = httpx.Client(transport=SimulatorTransport(task["url"]), trust_env=False)
    login = Client(Environment.TEST, http_client=http_client).authentication

    by_token = login.with_token(ksef_token="any", nip=task["nip"], **POLLING)
    batch = by_token.batch.submit([xml.encode() for xml in task["batch"]])
    batch.wait(**POLLING)

    by_signature = login.with_test_certificate(nip=task["nip"], **POLLING)
    online = by_signature.online_session(form_code=FormSchema.FA3)
    sent = online.send_invoice(task["online"].encode()).wait(**POLLING)
    online.close()
    online.wait(**POLLING)

    recent = InvoicesFilter.for_seller(date_from=datetime.now(UTC) - timedelta(days=1), date_type="invoicing_date")
    exported = by_token.invoices.export(recent).wait(**POLLING)

    seen = {
        "numbers": [invoice.ksef_number for invoice in [*batch.list_invoices().invoices, sent]],
        "upos": [upo.decode() for upo in batch.download_upo() + online.download_upo()],
        "exported": [body.decode() for _, body in exported.invoices()],
    }
    print(json.dumps(seen))


main()
