//! What to do about a call that never reached Interlock. The HTTP and TLS libraries tell their causes only as text.

/// The first entry whose words are in the cause counts.
const MISTAKES: [(&str, &str); 7] = [
    (
        "CaUsedAsEndEntity",
        "its certificate is marked as an authority's. Have it issued with basicConstraints CA:FALSE, also if it is self-signed.",
    ),
    (
        "not valid for name",
        "its certificate is for another name. Use the name in the certificate, or get one with this name as a subjectAltName.",
    ),
    ("certificate expired", "its certificate has expired. Renew it, or check this machine's clock."),
    ("certificate not valid yet", "its certificate is not valid yet. Check this machine's clock."),
    (
        "invalid peer certificate",
        "this machine does not trust its certificate. For a private authority, set SSL_CERT_FILE to that authority's certificate.",
    ),
    ("invalid HTTP version", "it does not answer in plain HTTP. Check the port, and try https://."),
    ("InvalidContentType", "it does not answer in TLS. Check the port, and that the server has --tls-cert."),
];

pub(super) fn when_unreachable(cause: &str) -> String {
    match MISTAKES.iter().find(|(words, _)| cause.contains(*words)) {
        Some((_, advice)) => format!("{advice} ({cause})"),
        None => format!("{cause}. Check the address, and that the server is running."),
    }
}

pub(super) fn when_foreign(status: &u16) -> &'static str {
    match status {
        413 => "A proxy refuses a body of this size. Lift its limit, as Interlock has its own.",
        502 | 503 => "A proxy finds no server behind it. Check that one is running and ready.",
        504 => "A proxy gave up waiting. It must allow replies that take 60 seconds.",
        _ => "Check the address and any proxy before it.",
    }
}

#[cfg(test)]
mod tests {
    use crate::client::ClientError;

    #[test]
    fn each_mistake_in_setting_up_tls_has_its_own_advice() {
        for (cause, advice) in [
            ("invalid peer certificate: Other(OtherError(CaUsedAsEndEntity))", "CA:FALSE"),
            ("invalid peer certificate: certificate not valid for name \"127.0.0.1\"", "subjectAltName"),
            ("invalid peer certificate: certificate expired: verification time 9", "Renew"),
            ("invalid peer certificate: certificate not valid yet: verification time 1", "clock"),
            ("invalid peer certificate: UnknownIssuer", "SSL_CERT_FILE"),
            ("invalid peer certificate: BadSignature", "SSL_CERT_FILE"),
            ("invalid HTTP version parsed", "https://"),
            ("received corrupt message of type InvalidContentType", "--tls-cert"),
            ("Connection refused (os error 111)", "is running"),
        ] {
            let said = ClientError::Unreachable { server: "there".to_owned(), cause: cause.to_owned() }.to_string();
            assert!(said.contains(cause) && said.contains(advice), "{said}");
        }
    }

    #[test]
    fn the_status_of_a_proxy_says_what_to_mend() {
        for (status, advice) in [(413, "its limit"), (502, "running"), (504, "60 seconds"), (404, "the address")] {
            let said = ClientError::Foreign { server: "there".to_owned(), status }.to_string();
            assert!(said.contains(advice), "{said}");
        }
    }
}
