<Metadata>
  <Event name="Site" stackTrace="true"><Field type="int" name="line" /></Event>
</Metadata>
