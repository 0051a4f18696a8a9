use serde_json::{Value, json};

use super::*;

const ROLE: &str = "arn:aws:iam::012345678901:role/team/deploy";
const TOPIC: &str = "arn:aws:sns:eu-west-1:012345678901:alerts";
const VPC: &str = "arn:aws:ec2:eu-west-1:012345678901:vpc/vpc-0a1";

fn entries() -> Vec<Entry> {
    let resource = |kind: &str, attributes: Value| json!({"mode": "managed", "type": kind, "name": "x", "provider": "", "instances": [{"attributes": attributes}]});
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": [
        resource("aws_iam_role", json!({"id": "deploy", "name": "deploy", "arn": ROLE})),
        resource("aws_default_vpc", json!({"id": "vpc-0a1", "arn": VPC})),
        resource("aws_nat_gateway", json!({"id": "nat-0a1"})),
                resource("aws_s3_bucket_policy", json!({"id": "logs"})),
        resource("aws_sns_topic_policy", json!({"id": TOPIC, "arn": TOPIC})),
        resource("aws_cloudwatch_log_group", json!({"id": "/a/b", "arn": "arn:aws:logs:eu-west-1:012345678901:log-group:/a/b"})),
    ]});
    crate::inventory::Inventory::of(state.to_string().as_bytes(), &Default::default(), None).unwrap().entries
}

fn unmanaged(listing: impl ToString, ignore: &[&str]) -> Vec<UnmanagedObject> {
    let (listing, entries) = (Listing::read(listing.to_string().as_bytes()).unwrap(), entries());
    let ignore: Vec<String> = ignore.iter().map(|pattern| pattern.to_string()).collect();
    find([("one", &listing), ("again", &listing)], &Managed::of(&entries), &ignore)
}

fn identifiers(listing: impl ToString) -> Vec<String> {
    unmanaged(listing, &[]).into_iter().map(|object| object.identifier).collect()
}

#[test]
fn a_name_in_another_account_or_of_another_type_is_another_object() {
    let managed = [
        ROLE,
        VPC,
        "arn:aws:ec2:eu-west-1:012345678901:natgateway/nat-0a1",
        "arn:aws:logs:eu-west-1:012345678901:log-group:/a/b:*",
    ];
    let others = ["arn:aws:iam::999999999999:role/team/deploy", "arn:aws:s3:::deploy", "arn:aws:s3:::logs"];
    let all: Vec<Value> = managed.iter().chain(&others).map(|arn| json!({"ResourceARN": arn, "Tags": []})).collect();
    assert_eq!(identifiers(json!({"ResourceTagMappingList": all})), others);
}

#[test]
fn an_object_is_not_managed_by_its_policy_or_by_a_namesake() {
    for listing in [
        TOPIC,
        "logs",
        "arn:aws:events:eu-west-1:012345678901:rule/logs",
        "id,type\ndeploy,AWS::Events::Rule",
        "id,name\nvm-1,deploy",
    ] {
        assert_eq!(identifiers(listing).len(), 1, "{listing}");
    }
    assert!(identifiers("id,type\n/a/b,AWS::Logs::LogGroup\ndeploy,").is_empty());
}

#[test]
fn the_replies_of_aws_config_are_read() {
    let role = json!({"resourceType": "AWS::IAM::Role", "resourceId": "AROA1", "resourceName": "deploy"});
    let gone = json!({"resourceType": "AWS::EC2::VPC", "resourceId": "vpc-gone", "resourceDeletionTime": "2030-01-01"});
    let new = json!({"resourceType": "AWS::EC2::VPC", "resourceId": "vpc-new", "resourceName": "vpc-0a1"});
    assert_eq!(identifiers(json!({"resourceIdentifiers": [role, gone, new]})), ["vpc-new"]);
    assert_eq!(identifiers(json!({"Results": [role.to_string(), new.to_string()], "QueryInfo": {}})), ["vpc-new"]);
    let elsewhere = json!({"ResourceType": "AWS::IAM::Role", "ResourceId": "AROA2", "ResourceName": "deploy", "SourceAccountId": "999999999999", "SourceRegion": "global"});
    assert_eq!(identifiers(json!({"ResourceIdentifiers": [elsewhere]})), ["AROA2"]);

    let (first, last) = (json!({"Results": [], "NextToken": "more"}), json!({"Results": [new.to_string()]}));
    assert!(Listing::read(first.to_string().as_bytes()).unwrap().partial);
    let both = Listing::read(format!("{first}\n{last}").as_bytes()).unwrap();
    assert_eq!((both.partial, both.objects.len()), (false, 1));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = format!("arn,type,Tag: Name\n{VPC},,café\nvpc-9,aws_vpc,\n");
    let excel = format!(
        "sep=;\r\n\"Resource ARN\";TYPE;Tag: Name;\r\n\u{a0}{VPC} ;;café;\r\n;;;\r\n=\"vpc-9\";aws_vpc;(not tagged);\r\n"
    );
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [Vec<u8>; 6] = [
        format!("```csv\n{clean}```\n").into_bytes(),
        format!("\u{feff}{excel}").into_bytes(),
        excel.chars().map(|letter| u8::try_from(letter).unwrap()).collect(),
        utf16(&clean.replace(',', "\t")),
        clean.replace('\n', "\r").into_bytes(),
        format!("Everything in Ireland,,\n\n{clean}").into_bytes(),
    ];
    let expected = Listing::read(clean.as_bytes()).unwrap();
    assert_eq!(expected.objects.len(), 2);
    saved.iter().for_each(|bytes| assert_eq!(Listing::read(bytes).unwrap(), expected));
    for bare in [
        format!("{VPC}\nnat-0a1\nvpc-9"),
        format!("{VPC}\t{ROLE}\nvpc-9\n"),
        format!("RESOURCETAGMAPPINGLIST\t{VPC}\nTAGS\tName\tx\nvpc-9"),
    ] {
        assert_eq!(identifiers(bare), ["vpc-9"]);
    }
}

#[test]
fn what_is_no_listing_is_refused_with_its_place() {
    for (text, expected) in [
        ("", "it is empty"),
        ("PK\u{3}\u{4}\0\0", "not text"),
        ("{\"Buckets\": []}", "no list of resources"),
        ("{\"Results\": [", "broken"),
        ("[{\"size\": 1}]", "object 1 has neither"),
        ("id\nvpc-1\n1.23457E+11\n", "line 3 has an id that a spreadsheet has rounded"),
        ("id\n\"vpc-1\nvpc-2\n", "line 2 opens a quotation"),
        ("what,where\nvpc-1,here\n", "line 1 is not one identifier"),
        ("ResourceTagMappingList:\n- ResourceARN: a\n", "line 1 is not one identifier"),
    ] {
        let error = Listing::read(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{text:?}: {error}");
    }
}

#[test]
fn import_blocks_take_the_identifier_that_the_provider_wants() {
    for (arn, expected) in [
        ("iam::1:role/team/ci", Some(("aws_iam_role.ci", "ci"))),
        ("sqs:eu-west-1:1:jobs", Some(("aws_sqs_queue.jobs", "https://sqs.eu-west-1.amazonaws.com/1/jobs"))),
        ("logs:eu-west-1:1:log-group:/app/9:*", Some(("aws_cloudwatch_log_group.object_9", "/app/9"))),
        ("cloudwatch:eu-west-1:1:alarm:a \"${b}\"", Some(("aws_cloudwatch_metric_alarm.a_b", r#"a \"$${b}\""#))),
        ("dynamodb:eu-west-1:1:table/orders/stream/2030", None),
        ("unheard-of:eu-west-1:1:thing/a", None),
    ] {
        let block = expected.map(|(to, id)| format!("import {{\n  to = {to}\n  id = \"{id}\"\n}}\n"));
        assert_eq!(unmanaged(json!([format!("arn:aws:{arn}")]), &[])[0].import_block, block);
    }
    let twins = unmanaged("id,type,name\nvpc-1,aws_vpc,main\nvpc-2,aws_vpc,Main\n", &[]);
    assert!(twins[1].import_block.as_ref().unwrap().contains("aws_vpc.main-2\n"));
}

#[test]
fn a_pattern_ignores_by_identifier_type_or_tag() {
    let listing = json!([{"ResourceARN": "arn:aws:s3:::build", "Tags": [{"Key": "owner", "Value": "cdk"}]}]);
    for (pattern, is_ignored) in [("*:build", true), ("aws_s3_*", true), ("tag:owner=*", true), ("tag:team=*", false)] {
        assert_eq!(unmanaged(&listing, &[pattern])[0].ignored_by.as_deref(), is_ignored.then_some(pattern));
    }
}
