resource "aws_cloudwatch_log_group" "logs" {
  name              = "/shop/billing"
  retention_in_days = 14
  tags              = { team = "billing" }
}
