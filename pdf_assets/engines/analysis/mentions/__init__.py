"""What a page mentions: links, e-mail addresses, phone numbers, IBANs and the terms of a glossary."""
