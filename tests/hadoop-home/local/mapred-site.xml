<configuration>
  <!-- The client's default poll interval of five seconds would slow the tests. -->
  <property><name>mapreduce.client.completion.pollinterval</name><value>50</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>50</value></property>
</configuration>
