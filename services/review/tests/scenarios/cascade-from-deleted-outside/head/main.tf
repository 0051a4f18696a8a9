resource "aws_sns_topic" "alerts" {
  name = "alerts"
}

resource "aws_ssm_parameter" "alerts" {
  name           = "/shop/alerts-topic"
  type           = "String"
  insecure_value = aws_sns_topic.alerts.arn
}
