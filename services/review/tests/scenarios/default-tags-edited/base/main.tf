resource "aws_cloudwatch_log_group" "jobs" {
  name = "/shop/jobs"
  tags = { team = "jobs" }
}
